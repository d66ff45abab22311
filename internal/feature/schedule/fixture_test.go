package schedule_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var (
	owner  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member", Roles: []string{"team"}}
)

// A fixture is the real orchestrator and store, with one agent in Chicago, on a fake clock.
type fixture struct {
	*schedule.Service
	t     *testing.T
	orch  *orchestrator.Orchestrator
	db    *store.Store
	zone  *time.Location
	agent store.Agent
	chat  simcore.Chat
	stop  func()
	// failing makes every run fail.
	failing atomic.Bool
	// warmBoxes and starting apply from the next start.
	warmBoxes int
	starting  func(orchestrator.Plan) error

	mu   sync.Mutex
	runs []run
}

// A run is what the engine was given.
type run struct{ at, from, resumed string }

func withFixture(t *testing.T, noonOn string, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		zone, err := time.LoadLocation("America/Chicago")
		require.NoError(t, err)
		start, err := time.ParseInLocation(time.DateTime, noonOn+" 12:00:00", zone)
		require.NoError(t, err)
		time.Sleep(time.Until(start))
		db := simcore.Store(t)
		f := &fixture{t: t, db: db, zone: zone, agent: store.Agent{Name: "one", Profile: "sandboxed", ChannelID: "channel", State: store.AgentReady}}
		require.NoError(t, db.AddAgent(t.Context(), &f.agent))
		f.start()
		defer func() { f.stop() }()
		test(t, f)
	})
}

func (f *fixture) start(plugins ...orchestrator.Plugin) {
	f.orch = simcore.New(f.t, orchestrator.Options{
		Store: f.db, Engine: simcore.Engine{Turn: f.turn, Starting: f.starting}, Chat: &f.chat, Access: orchestrator.Access{Members: member.Roles}, WarmBoxes: f.warmBoxes,
	})
	for _, plugin := range plugins {
		f.orch.Plug(plugin)
	}
	f.Service = schedule.Plug(f.orch, schedule.Options{Store: f.db, Location: f.zone, Log: simcore.Log(f.t)})
	f.stop = simcore.Start(f.t, f.orch, f.Run)
}

func (f *fixture) downFor(d time.Duration) {
	f.stop()
	time.Sleep(d)
	f.start()
}

// add makes a schedule as the member.
func (f *fixture) add(request schedule.Request) store.Schedule {
	added, err := f.Add(f.t.Context(), member, f.agent, request)
	require.NoError(f.t, err)
	return added
}

func (f *fixture) schedules() []store.Schedule {
	schedules, err := f.List(f.t.Context(), owner, f.agent)
	require.NoError(f.t, err)
	return schedules
}

func (f *fixture) ran() []run {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.runs)
}

func (f *fixture) times() (times []string) {
	for _, run := range f.ran() {
		times = append(times, run.at)
	}
	return times
}

// posted lists the posts that begin with a sign.
func (f *fixture) posted(sign string) []orchestrator.Post {
	return slices.DeleteFunc(f.chat.Posts(sign), func(p orchestrator.Post) bool { return p.Text == "" })
}

// turn takes a prompt that is a duration as a pause, and "tool {…}" as a call, whose result is the
// answer. It repeats any other.
func (f *fixture) turn(ctx context.Context, plan orchestrator.Plan, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	f.mu.Lock()
	f.runs = append(f.runs, run{time.Now().In(f.zone).Format("Jan 2 15:04 MST"), prompt.From, plan.Session})
	f.mu.Unlock()
	if f.failing.Load() {
		return orchestrator.Outcome{Kind: orchestrator.Rejected}, nil
	}
	outcome := orchestrator.Outcome{Kind: orchestrator.Answered, Text: prompt.Text, Session: "session"}
	if pause, err := time.ParseDuration(prompt.Text); err == nil {
		host.Decide(ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "Read"})
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			outcome.Kind = orchestrator.Interrupted
		}
	} else if tool, input, isCall := strings.Cut(prompt.Text, " {"); isCall {
		result, err := host.Call(ctx, tool, json.RawMessage("{"+input))
		if outcome.Text = "→ " + result; err != nil {
			outcome.Text = fmt.Sprint("→ error: ", orchestrator.Explain(err))
		}
	}
	return outcome, nil
}

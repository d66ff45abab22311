package schedule_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/schedule"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var (
	owner  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member", Roles: []string{"team"}}
)

// A rig is the real orchestrator and store, with one agent in Chicago, on a fake clock.
type rig struct {
	*schedule.Service
	t     *testing.T
	orch  *orchestrator.Orchestrator
	db    *store.Store
	zone  *time.Location
	agent store.Agent
	stop  func()
	// failing makes every run fail, and disbanded takes everyone's roles.
	failing, disbanded atomic.Bool

	mu    sync.Mutex
	posts []orchestrator.Post
	runs  []run
}

// A run is what the engine was given.
type run struct{ at, from, resumed string }

func withRig(t *testing.T, noonOn string, test func(t *testing.T, r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		zone, err := time.LoadLocation("America/Chicago")
		require.NoError(t, err)
		start, err := time.ParseInLocation(time.DateTime, noonOn+" 12:00:00", zone)
		require.NoError(t, err)
		time.Sleep(time.Until(start))
		db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "disclaw.db"))
		require.NoError(t, err)
		defer func() { require.NoError(t, db.Close()) }()
		r := &rig{t: t, db: db, zone: zone, agent: store.Agent{Name: "one", Profile: "sandboxed", ChannelID: "channel", State: store.AgentReady}}
		require.NoError(t, db.AddAgent(t.Context(), &r.agent))
		r.start()
		defer func() { r.stop() }()
		test(t, r)
	})
}

func (r *rig) start() {
	builtin, err := profiles.Builtin()
	require.NoError(r.t, err)
	folders, err := workspace.Open(r.t.TempDir())
	require.NoError(r.t, err)
	log := slog.New(slog.NewTextHandler(r.t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	r.orch = orchestrator.New(orchestrator.Options{
		Store: r.db, Engine: fakeEngine{rig: r}, Chat: fakeChat{rig: r}, Workspaces: folders, Profiles: builtin, Log: log,
		Access:        orchestrator.Access{Members: member.Roles},
		MaxConcurrent: 4, SilenceLimit: 24 * time.Hour, RunLimit: 24 * time.Hour, AttachAfter: 8000,
	})
	r.Service = schedule.Plug(r.orch, schedule.Options{Store: r.db, Location: r.zone, Log: log, Roles: func(context.Context, string) ([]string, error) {
		if r.disbanded.Load() {
			return nil, nil
		}
		return member.Roles, nil
	}})
	ctx, cancel := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	parts.Go(func() { r.Run(ctx) })
	ended := make(chan error)
	go func() { ended <- r.orch.Run(ctx) }()
	r.stop = func() {
		cancel()
		parts.Wait()
		require.NoError(r.t, <-ended)
	}
	synctest.Wait()
}

func (r *rig) downFor(d time.Duration) {
	r.stop()
	time.Sleep(d)
	r.start()
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// add makes a schedule as the member.
func (r *rig) add(request schedule.Request) store.Schedule {
	added, err := r.Add(r.t.Context(), member, r.agent, request)
	require.NoError(r.t, err)
	return added
}

func (r *rig) schedules() []store.Schedule {
	schedules, err := r.List(r.t.Context(), owner, r.agent)
	require.NoError(r.t, err)
	return schedules
}

func (r *rig) ran() []run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.runs)
}

func (r *rig) times() (times []string) {
	for _, run := range r.ran() {
		times = append(times, run.at)
	}
	return times
}

// posted lists the posts that begin with a sign.
func (r *rig) posted(sign string) []orchestrator.Post {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.posts), func(p orchestrator.Post) bool { return p.Text == "" || !strings.HasPrefix(p.Text, sign) })
}

// A fakeEngine is also its Box. A prompt that is a duration is a pause, and "tool {…}" is a call,
// whose result is the answer. Any other is repeated.
type fakeEngine struct {
	orchestrator.Engine
	orchestrator.Box
	rig     *rig
	resumed string
}

func (e fakeEngine) Prepare(_ context.Context, plan orchestrator.Plan, _ func(string)) (orchestrator.Box, error) {
	e.resumed = plan.Session
	return e, nil
}

func (fakeEngine) Session() string { return "session" }
func (fakeEngine) Close() error    { return nil }

func (e fakeEngine) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	r := e.rig
	r.mu.Lock()
	r.runs = append(r.runs, run{time.Now().In(r.zone).Format("Jan 2 15:04 MST"), prompt.From, e.resumed})
	r.mu.Unlock()
	if r.failing.Load() {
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

type fakeChat struct {
	orchestrator.Chat
	rig *rig
}

func (fakeChat) Split(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\f' })
}
func (fakeChat) Typing(context.Context, string) error                               { return nil }
func (fakeChat) Mark(context.Context, string, string, store.Mark, store.Mark) error { return nil }

func (c fakeChat) Put(_ context.Context, post orchestrator.Post) (string, error) {
	c.rig.mu.Lock()
	defer c.rig.mu.Unlock()
	c.rig.posts = append(slices.DeleteFunc(c.rig.posts, func(p orchestrator.Post) bool { return p.Key == post.Key }), post)
	return post.Key, nil
}

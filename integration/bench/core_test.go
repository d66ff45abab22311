//go:build bench && linux

package bench_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/feature/upkeep"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// A core is the real orchestrator, store, budgets and upkeep in this process, between a chat and
// an engine that cost nothing.
type core struct {
	*orchestrator.Orchestrator
	t            *testing.T
	agents, sent int
	dispatched   chan time.Time
	ended        chan struct{}
	replied      chan store.Message
}

func agentName(i int) string { return fmt.Sprint("agent-", i) }

// newDatabase returns the path of a database that holds only agents.
func newDatabase(t *testing.T, agents int) string {
	path := filepath.Join(t.TempDir(), "disclaw.db")
	db, err := store.Open(t.Context(), path)
	require.NoError(t, err)
	defer db.Close()
	for i := range agents {
		agent := store.Agent{Name: agentName(i), ChannelID: agentName(i), Profile: "sandboxed", State: store.AgentReady}
		require.NoError(t, db.AddAgent(t.Context(), &agent))
	}
	return path
}

func newCore(t *testing.T, database string) *core {
	db, err := store.Open(t.Context(), database)
	require.NoError(t, err)
	agents, err := db.Agents(t.Context())
	require.NoError(t, err)
	home, root := filepath.Dir(database), t.TempDir()
	for _, agent := range agents {
		require.NoError(t, os.Mkdir(filepath.Join(root, agent.Name), 0o755))
	}
	folders, err := workspace.Open(root)
	require.NoError(t, err)
	set, err := profiles.Load(filepath.Join(home, "profiles.d"))
	require.NoError(t, err)
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))

	c := &core{t: t, agents: len(agents), dispatched: make(chan time.Time, 1), ended: make(chan struct{}, 1), replied: make(chan store.Message, 1)}
	c.Orchestrator = orchestrator.New(orchestrator.Options{
		Store: db, Engine: instantEngine{dispatched: c.dispatched}, Chat: discardChat{}, Workspaces: folders, Profiles: set, Log: log,
		MaxConcurrent: 4, SilenceLimit: time.Hour, RunLimit: time.Hour, Streaming: true,
	})
	// Every limit is set, so that it is checked, and none is in reach.
	ample := store.Budget{Runs: 1e9, Tokens: 1e15, USD: 1e9}
	budget.Plug(c.Orchestrator, budget.Options{Store: db, Daily: ample, Monthly: ample, MessagesPerMinute: 1e6, Log: log})
	keeper := upkeep.Plug(c.Orchestrator, upkeep.Options{
		Store: db, Workspaces: folders, Home: home, WorkspacesRoot: root, Free: disk.Free, ReserveMB: 1,
		Retention: config.Retention{Messages: 90, Audit: 365}, Log: log,
	})
	c.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{
		AfterRun:   func(context.Context, *orchestrator.Run, orchestrator.Outcome) { c.ended <- struct{}{} },
		AfterReply: func(_ context.Context, message store.Message) { c.replied <- message },
	}})

	var parts sync.WaitGroup
	parts.Go(func() { assert.NoError(t, c.Run(t.Context())) })
	parts.Go(func() { keeper.Run(t.Context()) })
	t.Cleanup(func() {
		parts.Wait()
		assert.NoError(t, db.Close())
	})
	return c
}

// ask writes to the agents in turn. It returns how long the message took to reach the engine, and
// to be done with.
func (c *core) ask() (dispatch, whole time.Duration) {
	c.sent++
	agent, began := agentName(c.sent%c.agents), time.Now()
	require.NoError(c.t, c.Submit(c.t.Context(), orchestrator.Message{
		SourceID: fmt.Sprint("new-", c.sent), Agent: agent, ChannelID: agent, Text: prompt(c.sent),
		From: orchestrator.Person{ID: "1", Name: "owner", Owner: true},
	}))
	select {
	case message := <-c.replied:
		require.Equal(c.t, store.ReactionDone, message.Reaction)
	case <-time.After(time.Minute):
		require.Fail(c.t, "a message got no outcome")
	}
	<-c.ended
	return (<-c.dispatched).Sub(began), time.Since(began)
}

// An instantEngine is also its Box.
type instantEngine struct {
	orchestrator.Engine
	orchestrator.Box
	dispatched chan<- time.Time
}

func (e instantEngine) Prepare(context.Context, orchestrator.Plan) (orchestrator.Box, error) {
	return e, nil
}

func (instantEngine) Session() string { return "session" }
func (instantEngine) Close() error    { return nil }

func (e instantEngine) Run(_ context.Context, _ orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	e.dispatched <- time.Now()
	host.Meter(store.Usage{InputTokens: 100, OutputTokens: 20})
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: firstWords + lastWords, Session: e.Session()}, nil
}

type discardChat struct{ orchestrator.Chat }

func (discardChat) Split(n notice.Notice) []string { return render.Split(render.Words(n)) }
func (discardChat) NewLayout() orchestrator.Layout {
	return &render.Layout{Split: render.Split, AttachAfter: 8000}
}
func (discardChat) Pace() orchestrator.Pace { return render.Pace }
func (discardChat) Put(_ context.Context, post orchestrator.Post) (string, error) {
	return post.Key, nil
}
func (discardChat) React(context.Context, string, string, store.Reaction, store.Reaction) error {
	return nil
}
func (discardChat) Typing(context.Context, string) error { return nil }

func (discardChat) Refresh(_ context.Context, p orchestrator.Person) (orchestrator.Person, error) {
	return p, nil
}

package orchestrator_test

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var (
	owner    = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member   = orchestrator.Person{ID: "2", Name: "member", Roles: []string{"20"}}
	stranger = orchestrator.Person{ID: "3", Name: "stranger"}
)

// A fixture is an orchestrator on a real database, with fakes behind its seams and a fake clock.
type fixture struct {
	*orchestrator.Orchestrator
	t          *testing.T
	database   string
	opts       orchestrator.Options
	engine     *fakeEngine
	chat       *fakeChat
	workspaces *fakeWorkspaces
	plugins    []orchestrator.Plugin
	stop       func()
	sent       int
}

// withFixture runs a test on a fixture that has not been started, so that its options can be changed.
func withFixture(t *testing.T, test func(t *testing.T, r *fixture)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		database := simcore.Database(t)
		db, err := store.Open(t.Context(), database)
		require.NoError(t, err)
		defer func() { require.NoError(t, db.Close()) }()
		builtin, err := profiles.Builtin()
		require.NoError(t, err)
		r := &fixture{
			t: t, database: database, stop: func() {}, engine: &fakeEngine{script: echo},
			chat:       &fakeChat{reactions: map[string][]store.Reaction{}, channels: map[string]bool{}},
			workspaces: &fakeWorkspaces{folders: map[string]bool{}},
		}
		r.opts = orchestrator.Options{
			Store: db, Engine: r.engine, Chat: r.chat, Workspaces: r.workspaces, Profiles: builtin,
			Log:           slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
			Access:        orchestrator.Access{Members: member.Roles},
			MaxConcurrent: 4, SilenceLimit: 2 * time.Minute, RunLimit: 30 * time.Minute, Grace: 30 * time.Second,
		}
		defer func() { r.stop() }()
		test(t, r)
	})
}

// start stops the orchestrator if one runs, starts another on the same store, and makes agents.
func (r *fixture) start(agents ...string) {
	r.stop()
	r.pass(time.Millisecond)
	r.Orchestrator = orchestrator.New(r.opts)
	for _, plugin := range r.plugins {
		r.Plug(plugin)
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- r.Run(ctx) }()
	r.stop = func() {
		cancel()
		require.NoError(r.t, <-ended)
		r.stop = func() {}
	}
	for _, name := range agents {
		_, err := r.NewAgent(ctx, owner, orchestrator.AgentRequest{Name: name, Profile: "sandboxed"})
		require.NoError(r.t, err)
	}
	synctest.Wait()
}

func (r *fixture) message(agent, text string) orchestrator.Message {
	r.sent++
	return orchestrator.Message{SourceID: fmt.Sprint("message-", r.sent), Agent: agent, ChannelID: "#" + agent, ChannelName: agent, From: owner, Text: text}
}

// say submits a message, lets all happen that takes no time, and returns the message's id.
func (r *fixture) say(agent, text string) string { return r.submit(r.message(agent, text)) }

func (r *fixture) submit(message orchestrator.Message) string {
	require.NoError(r.t, r.Submit(r.t.Context(), message))
	synctest.Wait()
	return message.SourceID
}

// pass moves the fake clock on.
func (r *fixture) pass(d time.Duration) {
	// The locks order what the test has read of the fakes before what timers go on to write.
	r.engine.set(func(*fakeEngine) {})
	r.chat.set(func(*fakeChat) {})
	time.Sleep(d)
	synctest.Wait()
}

func (r *fixture) runs(sourceID string) []store.Run {
	message, err := r.opts.Store.MessageFrom(r.t.Context(), sourceID)
	require.NoError(r.t, err)
	runs, err := r.opts.Store.Runs(r.t.Context(), message.ID)
	require.NoError(r.t, err)
	return runs
}

// onlyText returns the text of the one post in a place.
func (r *fixture) onlyText(channelID string) string {
	r.t.Helper()
	texts := r.chat.texts(channelID)
	require.Len(r.t, texts, 1)
	return texts[0]
}

// failStore makes one kind of statement fail, such as "DELETE ON questions".
func (r *fixture) failStore(statement string) (mend func()) {
	exec := func(query string) {
		db, err := sql.Open("sqlite", r.database+"?_pragma=busy_timeout(5000)")
		require.NoError(r.t, err)
		defer db.Close()
		_, err = db.ExecContext(r.t.Context(), query)
		require.NoError(r.t, err)
	}
	exec("CREATE TRIGGER broken BEFORE " + statement + " BEGIN SELECT RAISE(FAIL, 'no room'); END")
	return func() { exec("DROP TRIGGER broken") }
}

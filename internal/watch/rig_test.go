package watch_test

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/watch"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var (
	owner  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member"}
)

// A rig is the real orchestrator, store and workspace, with the agent "one", on a fake clock.
type rig struct {
	*orchestrator.Orchestrator
	t       *testing.T
	db      *store.Store
	root    string
	agent   store.Agent
	members []string
	service *watch.Service
	stop    func()

	mu sync.Mutex
	// firings holds the changes that each firing named to the agent.
	firings []string
	posts   []string
}

func withRig(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "disclaw.db"))
		require.NoError(t, err)
		defer func() { require.NoError(t, db.Close()) }()
		r := &rig{t: t, db: db, root: t.TempDir(), members: []string{member.ID}, stop: func() {}}
		defer func() { r.stop() }()
		r.agent = store.Agent{Name: "one", Profile: "sandboxed", ChannelID: "one", State: store.AgentReady}
		require.NoError(t, db.AddAgent(t.Context(), &r.agent))
		r.write("CLAUDE.md")
		r.restart()
		test(t, r)
	})
}

func (r *rig) restart() {
	r.stop()
	builtin, err := profiles.Builtin()
	require.NoError(r.t, err)
	folders, err := workspace.Open(r.root)
	require.NoError(r.t, err)
	log := slog.New(slog.NewTextHandler(r.t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	r.Orchestrator = orchestrator.New(orchestrator.Options{
		Store: r.db, Engine: fakeEngine{rig: r}, Chat: fakeChat{rig: r}, Workspaces: folders, Profiles: builtin, Log: log,
		Access:        orchestrator.Access{Members: r.members},
		MaxConcurrent: 4, SilenceLimit: time.Hour, RunLimit: time.Hour, AttachAfter: 8000, Grace: time.Hour,
	})
	r.service = watch.Plug(r.Orchestrator, watch.Options{Store: r.db, Workspaces: folders, Log: log})
	ctx, cancel := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	parts.Go(func() { assert.NoError(r.t, r.Run(ctx)) })
	parts.Go(func() { r.service.Run(ctx) })
	r.stop = func() {
		cancel()
		parts.Wait()
	}
	synctest.Wait()
}

func (r *rig) watch(glob, prompt string) watch.Summary {
	added, err := r.service.Add(r.t.Context(), member, r.agent, glob, prompt)
	require.NoError(r.t, err)
	synctest.Wait()
	return added
}

func (r *rig) row() store.Watch {
	watches, err := r.db.Watches(r.t.Context(), r.agent.ID)
	require.NoError(r.t, err)
	return watches[0]
}

func (r *rig) path(name string) string { return filepath.Join(r.root, "one", name) }

// write makes each file longer, at the fake time.
func (r *rig) write(names ...string) {
	for _, name := range names {
		before, _ := os.ReadFile(r.path(name))
		assert.NoError(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
		assert.NoError(r.t, os.WriteFile(r.path(name), append(before, 'x'), 0o644))
		assert.NoError(r.t, os.Chtimes(r.path(name), time.Time{}, time.Now().Add(time.Millisecond)))
	}
}

func (r *rig) remove(name string) { require.NoError(r.t, os.RemoveAll(r.path(name))) }

func (r *rig) say(text string) {
	require.NoError(r.t, r.Submit(r.t.Context(), orchestrator.Message{SourceID: rand.Text(), Agent: "one", Place: "one", From: owner, Text: text}))
	synctest.Wait()
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// fired lets time pass, and returns the firings since it was last called.
func (r *rig) fired(within time.Duration) (firings []string) {
	r.pass(within)
	r.mu.Lock()
	defer r.mu.Unlock()
	firings, r.firings = r.firings, nil
	return firings
}

// said returns the posts that begin with a sign.
func (r *rig) said(sign string) (texts []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, text := range r.posts {
		if strings.HasPrefix(text, sign) {
			texts = append(texts, text)
		}
	}
	return texts
}

// A fakeEngine is also its Box. It obeys the words of a prompt's first line: a duration is a
// pause, and ">name" writes a file with a tool.
type fakeEngine struct {
	orchestrator.Engine
	orchestrator.Box
	rig *rig
}

func (e fakeEngine) Prepare(context.Context, orchestrator.Plan, func(string)) (orchestrator.Box, error) {
	return e, nil
}

func (fakeEngine) Session() string { return "session" }
func (fakeEngine) Close() error    { return nil }

func (e fakeEngine) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	if _, changes, _ := strings.Cut(prompt.Text, "\n- "); prompt.Origin == store.FromWatch {
		e.rig.mu.Lock()
		e.rig.firings = append(e.rig.firings, strings.ReplaceAll(changes, "\n- ", ", "))
		e.rig.mu.Unlock()
	}
	orders, _, _ := strings.Cut(prompt.Text, "\n")
	for word := range strings.FieldsSeq(orders) {
		if pause, err := time.ParseDuration(word); err == nil {
			time.Sleep(pause)
		} else if name, ok := strings.CutPrefix(word, ">"); ok {
			host.Decide(ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "Write"})
			e.rig.write(name)
		}
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "done"}, nil
}

type fakeChat struct {
	orchestrator.Chat
	rig *rig
}

func (fakeChat) Split(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\f' })
}
func (fakeChat) Typing(context.Context, string) error                               { return nil }
func (fakeChat) SetReaders(context.Context, orchestrator.Channel) error             { return nil }
func (fakeChat) Mark(context.Context, string, string, store.Mark, store.Mark) error { return nil }

func (c fakeChat) Put(_ context.Context, post orchestrator.Post) (string, error) {
	c.rig.mu.Lock()
	defer c.rig.mu.Unlock()
	c.rig.posts = append(c.rig.posts, post.Text)
	return post.Key, nil
}

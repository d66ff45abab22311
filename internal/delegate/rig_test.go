package delegate_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/delegate"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var (
	owner  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member"}
)

// A rig is the real orchestrator, store and workspaces on a fake clock, with one slot. Its agents
// are a, b, c and the private p, each in a channel of its name.
type rig struct {
	*orchestrator.Orchestrator
	service *delegate.Service
	t       *testing.T
	db      *store.Store
	root    string
	agents  map[string]store.Agent
	// scripts say what each agent does. One without a script answers "done".
	scripts map[string]func(turn) string
	plugin  orchestrator.Plugin
	stop    func()

	mu    sync.Mutex
	posts []orchestrator.Post
	heard map[string][]string
}

func withRig(t *testing.T, links string, test func(t *testing.T, r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "disclaw.db"))
		require.NoError(t, err)
		defer func() { require.NoError(t, db.Close()) }()
		r := &rig{t: t, db: db, root: t.TempDir(), agents: map[string]store.Agent{}, scripts: map[string]func(turn) string{}, heard: map[string][]string{}, stop: func() {}}
		for _, name := range []string{"a", "b", "c", "p"} {
			agent := store.Agent{Name: name, Role: "Does " + name, Profile: "sandboxed", ChannelID: name, Private: name == "p", State: store.AgentReady}
			require.NoError(t, db.AddAgent(t.Context(), &agent))
			require.NoError(t, os.Mkdir(filepath.Join(r.root, name), 0o755))
			r.agents[name] = agent
		}
		defer func() { r.stop() }()
		r.restart(true)
		for pair := range strings.FieldsSeq(links) {
			r.link(pair[:1], pair[2:])
		}
		test(t, r)
	})
}

// restart without the chore leaves undone what a crash would.
func (r *rig) restart(withChore bool) {
	r.stop()
	set, err := profiles.Load(r.t.TempDir())
	require.NoError(r.t, err)
	folders, err := workspace.Open(r.root)
	require.NoError(r.t, err)
	log := slog.New(slog.NewTextHandler(r.t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	core := orchestrator.New(orchestrator.Options{
		Store: r.db, Engine: fakeEngine{rig: r}, Chat: fakeChat{rig: r}, Workspaces: folders, Profiles: set, Log: log,
		Access: orchestrator.Access{Members: []string{orchestrator.Everyone}}, MaxConcurrent: 1, SilenceLimit: 24 * time.Hour, RunLimit: 24 * time.Hour, AttachAfter: 8000,
	})
	service := delegate.Plug(core, delegate.Options{Store: r.db, Workspaces: folders, Log: log})
	core.Plug(r.plugin)
	r.Orchestrator, r.service = core, service
	ctx, cancel := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	parts.Go(func() { assert.NoError(r.t, core.Run(ctx)) })
	if withChore {
		parts.Go(func() { service.Run(ctx) })
	}
	r.stop = func() {
		cancel()
		parts.Wait()
	}
	r.settle()
}

func (r *rig) link(from, to string) string {
	note, err := r.service.Link(r.t.Context(), owner, r.agents[from], to)
	require.NoError(r.t, err)
	return note
}

// settle lets less time pass than the chore's own timer needs.
func (r *rig) settle() {
	time.Sleep(10 * time.Second)
	synctest.Wait()
}

func (r *rig) say(by orchestrator.Person, agent string) {
	message := orchestrator.Message{SourceID: time.Now().String(), Agent: agent, Place: agent, From: by, Text: "go"}
	require.NoError(r.t, r.Submit(r.t.Context(), message))
	r.settle()
}

// told lists the texts of an agent's prompts.
func (r *rig) told(agent string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.heard[agent])
}

func (r *rig) channel(place string) (text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, post := range r.posts {
		if post.Place == place {
			text += post.Text + "\n"
		}
	}
	return text
}

func (r *rig) requireNoChains() {
	r.t.Helper()
	left, err := r.db.Delegations(r.t.Context())
	require.NoError(r.t, err)
	require.Empty(r.t, left)
}

// A turn is a run as a script sees it.
type turn struct {
	orchestrator.Prompt
	ctx  context.Context
	host orchestrator.Host
}

func (t turn) call(tool string, input any) string {
	encoded, _ := json.Marshal(input)
	result, err := t.host.Call(t.ctx, tool, encoded)
	if err != nil {
		return "refused: " + orchestrator.Explain(err)
	}
	return result
}

func (t turn) give(agent string, files ...string) string {
	return t.call("delegate", map[string]any{"agent": agent, "task": "work", "files": files})
}

// passOn gives a task to each agent, and then repeats each outcome.
func passOn(agents ...string) func(turn) string {
	return func(t turn) (said string) {
		if t.Text != "go" && !strings.HasSuffix(t.Text, "\nwork") {
			return "got " + t.Text
		}
		for _, agent := range agents {
			said += t.give(agent)
		}
		return said
	}
}

func hang(t turn) string {
	<-t.ctx.Done()
	return ""
}

// A fakeEngine is also its Box.
type fakeEngine struct {
	orchestrator.Engine
	orchestrator.Box
	rig   *rig
	agent string
}

func (e fakeEngine) Prepare(_ context.Context, plan orchestrator.Plan, _ func(string)) (orchestrator.Box, error) {
	e.agent = plan.Agent
	return e, nil
}

func (fakeEngine) Session() string { return "session" }
func (fakeEngine) Close() error    { return nil }

func (e fakeEngine) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	e.rig.mu.Lock()
	e.rig.heard[e.agent] = append(e.rig.heard[e.agent], prompt.Text)
	e.rig.mu.Unlock()
	outcome := orchestrator.Outcome{Kind: orchestrator.Answered, Text: "done"}
	if script := e.rig.scripts[e.agent]; script != nil {
		outcome.Text = script(turn{prompt, ctx, host})
	}
	if ctx.Err() != nil {
		outcome.Kind = orchestrator.Interrupted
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
func (fakeChat) SetReaders(context.Context, orchestrator.Channel) error             { return nil }
func (fakeChat) Mark(context.Context, string, string, store.Mark, store.Mark) error { return nil }

func (c fakeChat) Put(_ context.Context, post orchestrator.Post) (string, error) {
	c.rig.mu.Lock()
	defer c.rig.mu.Unlock()
	c.rig.posts = append(slices.DeleteFunc(c.rig.posts, func(p orchestrator.Post) bool { return p.Key == post.Key }), post)
	return post.Key, nil
}

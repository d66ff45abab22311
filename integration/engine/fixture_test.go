//go:build integration

// Package engine_test holds the contract with the claude CLI: each fact about it that the
// engine leans on, checked with the real CLI in the real sandbox.
package engine_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/app/box"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/docker"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

const (
	agent  = "scout"
	secret = "secret-that-stays-outside"
)

type input = map[string]string

// A fixture is one agent with its own workspace, sandbox and model.
type fixture struct {
	*testing.T

	install    string
	workspace  string
	model      *simmodel.Server
	options    box.Options
	plan       orchestrator.Plan
	lastEngine *box.Engine
}

func newFixture(t *testing.T, script simmodel.Script) *fixture {
	t.Helper()
	root := t.TempDir()
	f := &fixture{
		T: t, install: "test-" + strings.ToLower(rand.Text()), workspace: filepath.Join(root, agent),
		model: simmodel.New(simmodel.Options{Key: secret, Script: script}),
	}
	require.NoError(t, os.Mkdir(f.workspace, 0o755))
	f.chownToAgent(f.workspace)
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	boxes, err := docker.New(docker.Options{Install: f.install, Root: root, Log: log})
	require.NoError(t, err)
	upstream := httptest.NewServer(f.model)
	t.Cleanup(func() {
		assert.NoError(t, boxes.Close())
		upstream.Close()
		assert.Empty(t, f.model.Violations())
	})
	f.options = box.Options{Runtime: boxes, Images: boxes, BaseURL: upstream.URL, Log: log}
	f.useCredential(gateway.APIKey)

	builtin, err := profiles.Builtin()
	require.NoError(t, err)
	sandboxed, ok := builtin.Get("sandboxed")
	require.True(t, ok)
	f.plan = orchestrator.Plan{Agent: agent, Profile: new(*sandboxed), Progress: func(step string) { t.Log(step) }}
	return f
}

func (f *fixture) useCredential(kind gateway.CredentialKind) {
	f.options.Credential = func() gateway.Credential { return gateway.Credential{Kind: kind, Secret: secret} }
}

// chownToAgent gives a path to the user that containers run as when the tests run as root.
func (f *fixture) chownToAgent(path string) {
	if os.Getuid() == 0 {
		require.NoError(f, os.Chown(path, 1000, 1000))
	}
}

func (f *fixture) write(name, content string) {
	path := filepath.Join(f.workspace, name)
	require.NoError(f, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(f, os.WriteFile(path, []byte(content), 0o644))
	for ; path != f.workspace; path = filepath.Dir(path) {
		f.chownToAgent(path)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.workspace, name) }

func (f *fixture) engine() *box.Engine {
	engine, err := box.New(f.options)
	require.NoError(f, err)
	f.Cleanup(engine.Close)
	f.lastEngine = engine
	return engine
}

// useShell gives the agent the developer's box.
func (f *fixture) useShell() {
	profile := f.plan.Profile
	profile.Tools, profile.Seccomp, profile.Image = []string{"Bash"}, "standard", profiles.Image{Base: "dev"}
	profile.Limits = profiles.Limits{MemoryMB: 1024, CPUs: 2, Processes: 256, TmpMB: 256}
}

// results runs the steps and returns what their tools gave back.
func (f *fixture) results(h *host, steps ...simmodel.Reply) (texts []string) {
	f.Helper()
	outcome := f.run(h, promptOf(steps...))
	require.Equal(f, orchestrator.Answered, outcome.Kind, outcome.Text)
	for _, result := range f.lastRequest().Results() {
		texts = append(texts, result.Text)
	}
	return texts
}

func bash(command string) simmodel.Reply { return simmodel.Call("Bash", input{"command": command}) }

func (f *fixture) prepare() (orchestrator.Box, error) {
	return f.engine().Prepare(f.Context(), f.plan)
}

// run answers one message in a new box, and continues its session next time.
func (f *fixture) run(h *host, prompt orchestrator.Prompt) orchestrator.Outcome {
	f.Helper()
	box, err := f.prepare()
	require.NoError(f, err)
	defer func() { assert.NoError(f, box.Close()) }()
	var ctx context.Context
	ctx, h.interrupt = context.WithTimeout(f.Context(), 5*time.Minute)
	defer h.interrupt()
	outcome, err := box.Run(ctx, prompt, h)
	require.NoError(f, err)
	if outcome.Session != "" || outcome.Kind == orchestrator.Answered {
		assert.Equal(f, box.Session(), outcome.Session)
	}
	f.plan.Session = outcome.Session
	return outcome
}

func (f *fixture) say(text string) orchestrator.Outcome {
	f.Helper()
	return f.run(&host{}, orchestrator.Prompt{Text: text})
}

func (f *fixture) lastRequest() simmodel.Request {
	requests := f.model.Requests()
	require.NotEmpty(f, requests)
	return requests[len(requests)-1]
}

func promptOf(steps ...simmodel.Reply) orchestrator.Prompt {
	return orchestrator.Prompt{Text: simmodel.Steps(steps...)}
}

// A host records what a run reports. Without decide, it allows everything.
type host struct {
	decide    func(context.Context, orchestrator.Action) orchestrator.Verdict
	ask       func(orchestrator.Question) (orchestrator.Answer, error)
	call      func(name string, input json.RawMessage) (string, error)
	onEvent   func(orchestrator.Event)
	interrupt context.CancelFunc

	mu       sync.Mutex
	events   []orchestrator.Event
	asked    []string
	actions  []orchestrator.Action
	refused  []string
	readings []orchestrator.Reading
	usage    store.Usage
}

func (h *host) Emit(event orchestrator.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events = append(h.events, event)
	if h.onEvent != nil {
		h.onEvent(event)
	}
}

func (h *host) Decide(ctx context.Context, action orchestrator.Action) orchestrator.Verdict {
	h.mu.Lock()
	h.asked, h.actions = append(h.asked, action.Name), append(h.actions, action)
	h.mu.Unlock()
	if h.decide == nil {
		return orchestrator.Verdict{}
	}
	return h.decide(ctx, action)
}

func (h *host) Record(action orchestrator.Action, verdict orchestrator.Verdict) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if verdict.Refused {
		h.refused = append(h.refused, action.Summary)
	}
}

func (h *host) Ask(_ context.Context, question orchestrator.Question) (orchestrator.Answer, error) {
	return h.ask(question)
}

func (h *host) Call(_ context.Context, name string, input json.RawMessage) (string, error) {
	return h.call(name, input)
}

func (h *host) Read(_ context.Context, reading orchestrator.Reading) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.readings = append(h.readings, reading)
}

func (h *host) Meter(usage store.Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.usage = h.usage.Plus(usage)
}

func (h *host) texts(kind orchestrator.EventKind) []string {
	var texts []string
	for _, event := range h.events {
		if event.Kind == kind {
			texts = append(texts, event.Text)
		}
	}
	return texts
}

func (*host) Reserve(context.Context, store.Usage) (func(), bool) { return func() {}, true }

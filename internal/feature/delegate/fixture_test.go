package delegate_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/feature/delegate"
	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var (
	owner  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member"}
)

// A fixture is the real orchestrator, store and workspaces on a fake clock, with one slot. Its agents
// are a, b, c and the private p, each in a channel of its name.
type fixture struct {
	*orchestrator.Orchestrator
	service *delegate.Service
	t       *testing.T
	db      *store.Store
	root    string
	agents  map[string]store.Agent
	// scripts say what each agent does. One without a script answers "done".
	scripts map[string]func(turn) string
	plugin  orchestrator.Plugin
	chat    simcore.Chat
	stop    func()
	// warmBoxes and starting apply from the next restart.
	warmBoxes int
	starting  func(orchestrator.Plan) error

	mu      sync.Mutex
	prompts map[string][]string
}

func withFixture(t *testing.T, links string, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db := simcore.Store(t)
		f := &fixture{t: t, db: db, root: t.TempDir(), agents: map[string]store.Agent{}, scripts: map[string]func(turn) string{}, prompts: map[string][]string{}, stop: func() {}}
		for _, name := range []string{"a", "b", "c", "p"} {
			agent := store.Agent{Name: name, Role: "Does " + name, Profile: "sandboxed", ChannelID: name, Private: name == "p", State: store.AgentReady}
			require.NoError(t, db.AddAgent(t.Context(), &agent))
			require.NoError(t, os.Mkdir(filepath.Join(f.root, name), 0o755))
			f.agents[name] = agent
		}
		defer func() { f.stop() }()
		f.restart(true)
		for pair := range strings.FieldsSeq(links) {
			f.link(pair[:1], pair[2:])
		}
		test(t, f)
	})
}

// restart without Service.Run leaves undone what a crash would.
func (f *fixture) restart(withLoop bool) {
	f.stop()
	folders := simcore.Workspaces(f.t, f.root)
	f.Orchestrator = simcore.New(f.t, orchestrator.Options{
		Store: f.db, Engine: simcore.Engine{Turn: f.runScript, Starting: f.starting}, Chat: &f.chat, Workspaces: folders,
		Access: orchestrator.Access{Members: []string{orchestrator.Everyone}}, MaxConcurrent: 1, WarmBoxes: f.warmBoxes,
	})
	inbox := files.Plug(f.Orchestrator, files.Options{Store: f.db, Workspaces: folders, Log: simcore.Log(f.t)})
	f.service = delegate.Plug(f.Orchestrator, delegate.Options{Store: f.db, Files: inbox, Log: simcore.Log(f.t)})
	f.Plug(f.plugin)
	if withLoop {
		f.stop = simcore.Start(f.t, f.Orchestrator, f.service.Run)
	} else {
		f.stop = simcore.Start(f.t, f.Orchestrator)
	}
	f.wait()
}

func (f *fixture) link(from, to string) string {
	note, err := f.service.Link(f.t.Context(), owner, f.agents[from], to)
	require.NoError(f.t, err)
	return render.Words(note)
}

// wait lets less time pass than the loop's own timer needs.
func (f *fixture) wait() { simcore.Pass(10 * time.Second) }

func (f *fixture) say(by orchestrator.Person, agent string) {
	message := orchestrator.Message{SourceID: time.Now().String(), Agent: agent, ChannelID: agent, From: by, Text: "go"}
	require.NoError(f.t, f.Submit(f.t.Context(), message))
	f.wait()
}

// told lists the texts of an agent's prompts.
func (f *fixture) told(agent string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.prompts[agent])
}

func (f *fixture) channel(channelID string) (text string) {
	for _, post := range f.chat.Posts("") {
		if post.ChannelID == channelID {
			text += post.Text + "\n"
		}
	}
	return text
}

func (f *fixture) requireNoChains() {
	f.t.Helper()
	left, err := f.db.Delegations(f.t.Context())
	require.NoError(f.t, err)
	require.Empty(f.t, left)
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
		return "refused: " + orchestrator.Explain(err).Error()
	}
	return result
}

func (t turn) give(agent string, files ...string) string {
	return t.call("delegate", map[string]any{"agent": agent, "task": "work", "files": files})
}

// passOn delegates to each agent, and then repeats each outcome.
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

func (f *fixture) runScript(ctx context.Context, plan orchestrator.Plan, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	f.mu.Lock()
	f.prompts[plan.Agent] = append(f.prompts[plan.Agent], prompt.Text)
	f.mu.Unlock()
	outcome := orchestrator.Outcome{Kind: orchestrator.Answered, Text: "done"}
	if script := f.scripts[plan.Agent]; script != nil {
		outcome.Text = script(turn{prompt, ctx, host})
	}
	if ctx.Err() != nil {
		outcome.Kind = orchestrator.Interrupted
	}
	return outcome, nil
}

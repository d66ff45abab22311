package sessions_test

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/checkpoint"
	"github.com/disclaw/disclaw/internal/feature/sessions"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var owner = orchestrator.Person{ID: "1", Name: "owner", Owner: true}

// A fixture is the real orchestrator, store and checkpoints, with the agent "one" in the channel "main".
// It is also the engine, whose transcripts are lists of prompts. The prompt "a=b" writes b to the file a.
type fixture struct {
	orchestrator.Engine
	*sessions.Service
	t           *testing.T
	core        *orchestrator.Orchestrator
	db          *store.Store
	checkpoints *checkpoint.Service
	agent       store.Agent
	chat        simcore.Chat
	root, dir   string
	stop        func()

	transcripts map[string][]string
	// known is what the latest turn knew before its prompt, and during is called in it.
	known  []string
	during func(context.Context)
}

func withFixture(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, db: simcore.Store(t), root: t.TempDir(), dir: t.TempDir(), transcripts: map[string][]string{}}
		f.agent = store.Agent{Name: "one", Profile: "sandboxed", ChannelID: "main", State: store.AgentReady}
		require.NoError(t, f.db.AddAgent(t.Context(), &f.agent))
		require.NoError(t, os.Mkdir(f.path(""), 0o755))
		f.start()
		defer func() { f.stop() }()
		test(t, f)
	})
}

func (f *fixture) start() {
	f.core = simcore.New(f.t, orchestrator.Options{Store: f.db, Engine: f, Chat: &f.chat})
	f.checkpoints = checkpoint.Plug(f.core, checkpoint.Options{Store: f.db, Dir: f.dir, WorkspacesRoot: f.root, Log: simcore.Log(f.t)})
	f.Service = sessions.Plug(f.core, f.db, f.checkpoints.Rewind)
	f.stop = simcore.Start(f.t, f.core, f.checkpoints.Run)
}

type box struct {
	orchestrator.Box
	*fixture
	plan    orchestrator.Plan
	session string
}

func (f *fixture) Prepare(_ context.Context, plan orchestrator.Plan) (orchestrator.Box, error) {
	if plan.Session == "" || plan.Fork {
		return box{fixture: f, plan: plan, session: rand.Text()}, nil
	}
	return box{fixture: f, plan: plan, session: plan.Session}, nil
}

func (b box) Session() string { return b.session }
func (box) Close() error      { return nil }

func (b box) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	known, found := b.transcripts[b.plan.Session]
	if b.plan.Session != "" && !found {
		return orchestrator.Outcome{Kind: orchestrator.SessionLost}, nil
	}
	if length, err := strconv.Atoi(b.plan.ForkAt); err == nil {
		known = known[:length]
	}
	b.known = slices.Clone(known)
	for _, earlier := range prompt.History {
		if earlier.Role == "user" {
			b.known = append(b.known, "told "+earlier.Text)
		}
	}
	if b.during != nil {
		if b.during(ctx); ctx.Err() != nil {
			return orchestrator.Outcome{Kind: orchestrator.Interrupted}, nil
		}
	}
	if name, text, writes := strings.Cut(prompt.Text, "="); writes {
		assert.Zero(b.t, host.Decide(ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "Write"}))
		b.write(name, text)
	}
	b.transcripts[b.session] = append(slices.Clone(b.known), prompt.Text)
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "Done.", Session: b.session, Position: strconv.Itoa(len(b.known) + 1)}, nil
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, "one", name) }

func (f *fixture) write(name, text string) {
	assert.NoError(f.t, os.WriteFile(f.path(name), []byte(text), 0o644))
}

// files lists the workspace as the prompts that would write it.
func (f *fixture) files() (all []string) {
	entries, err := os.ReadDir(f.path(""))
	require.NoError(f.t, err)
	for _, entry := range entries {
		text, err := os.ReadFile(f.path(entry.Name()))
		require.NoError(f.t, err)
		all = append(all, entry.Name()+"="+string(text))
	}
	return all
}

func request(channel string) orchestrator.Message {
	message := orchestrator.Message{SourceID: rand.Text(), Origin: store.FromCommand, Agent: "one", ChannelID: channel, From: owner}
	if channel == "private" {
		message.PrivateThreadAuthor = owner.ID
	}
	return message
}

// say returns the message's id. "/new" starts a fresh session.
func (f *fixture) say(channel, text string) int64 {
	message := request(channel)
	if message.Text = text; text == "/new" {
		message.Kind = store.Reset
	}
	require.NoError(f.t, f.core.Submit(f.t.Context(), message))
	synctest.Wait()
	stored, err := f.db.MessageFrom(f.t.Context(), message.SourceID)
	require.NoError(f.t, err)
	return stored.ID
}

func (f *fixture) rewind(to int64, files bool) {
	require.NoError(f.t, f.Rewind(f.t.Context(), f.agent, request("main"), to, files))
	synctest.Wait()
}

func (f *fixture) fork(from, thread string) error {
	defer synctest.Wait()
	_, err := f.Fork(f.t.Context(), f.agent, request(from), func() (string, string, error) { return thread, thread, nil })
	return err
}

func (f *fixture) earlier(channel string) (titles []string) {
	ends, err := f.Earlier(f.t.Context(), owner, f.agent, channel)
	require.NoError(f.t, err)
	for _, end := range ends {
		titles = append(titles, sessions.Title(end))
	}
	return titles
}

func (f *fixture) lastPost(prefix string) orchestrator.Post {
	f.t.Helper()
	posts := f.chat.Posts(prefix)
	require.NotEmpty(f.t, posts, f.chat.Texts(""))
	return posts[len(posts)-1]
}

func (f *fixture) press(post orchestrator.Post, label string) error {
	f.t.Helper()
	defer synctest.Wait()
	at := slices.IndexFunc(post.Buttons, func(button store.Button) bool { return button.Label == label })
	require.GreaterOrEqual(f.t, at, 0, post.Text)
	_, err := f.core.Press(f.t.Context(), owner, post.Buttons[at].Action, nil)
	return err
}

//go:build unix

package instructions_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/internal/feature/checkpoint"
	"github.com/disclaw/disclaw/internal/feature/instructions"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	rules      = "Be brief.\n"
	heldSecret = "a-secret-that-we-hold"
)

var (
	admin  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member"}
)

// A fixture is the real orchestrator, store, checkpoints and workspace, with the agent "one". It has no
// consent, so every call counts as allowed.
type fixture struct {
	service *instructions.Service
	*orchestrator.Orchestrator
	t              *testing.T
	db             *store.Store
	database, root string
	folders        *workspace.Root
	checkpoints    *checkpoint.Service
	agent          store.Agent
	chat           simcore.Chat
	stop           func()

	// work is the next turn, and host its way back. starting is called for each box.
	work     func(context.Context)
	starting func()
	host     orchestrator.Host
	prompt   orchestrator.Prompt
	// leftover is what the box of a crashed process does before it is removed.
	leftover func()
}

func withFixture(t *testing.T, profile string, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, database: simcore.Database(t), root: t.TempDir(), starting: func() {}, leftover: func() {}}
		f.open()
		f.agent = store.Agent{Name: "one", Profile: profile, ChannelID: "one", Project: "app", State: store.AgentReady}
		require.NoError(t, f.db.AddAgent(t.Context(), &f.agent))
		f.write("CLAUDE.md", rules)
		f.write(".claude/settings.json", "{}\n")
		f.write(".claude/commands/status.md", "Say how it goes.\n")
		f.start(true)
		defer func() { f.stop() }()
		test(t, f)
	})
}

func (f *fixture) open() {
	db, err := store.Open(f.t.Context(), f.database)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { assert.NoError(f.t, db.Close()) })
	f.db = db
}

func (f *fixture) checkpointsDir() string {
	return filepath.Join(filepath.Dir(f.database), "checkpoints")
}

func (f *fixture) start(withRecovery bool) {
	f.folders = simcore.Workspaces(f.t, f.root)
	engine := simcore.Engine{Server: simcore.EmptyServer, Turn: f.play, Starting: func(orchestrator.Plan) error { f.starting(); return nil }}
	secrets := new(secret.Set)
	secrets.Add("TOKEN", heldSecret)
	f.Orchestrator = simcore.New(f.t, orchestrator.Options{
		Store: f.db, Engine: engine, Chat: &f.chat, Workspaces: f.folders, Access: orchestrator.Access{Members: []string{member.ID}},
		Secrets: secrets,
	})
	f.service = instructions.Plug(f.Orchestrator, instructions.Options{
		Store: f.db, Workspaces: f.folders, Dir: f.checkpointsDir(), Loaded: claude.Loaded(), Imports: claude.Imports, Memory: claude.MemoryFolder,
		EndLeftovers: func(context.Context) error { f.leftover(); return nil }, Log: simcore.Log(f.t),
	})
	f.checkpoints = checkpoint.Plug(f.Orchestrator, checkpoint.Options{
		Store: f.db, Dir: f.checkpointsDir(), WorkspacesRoot: f.root, Log: simcore.Log(f.t), Link: f.folders.Link, Instructions: f.service.Paths,
	})
	if withRecovery {
		f.stop = simcore.Start(f.t, f.Orchestrator, f.service.Run)
	} else {
		f.stop = simcore.Start(f.t, f.Orchestrator)
	}
}

func (f *fixture) play(ctx context.Context, _ orchestrator.Plan, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	f.prompt, f.host = prompt, host
	if f.work(ctx); ctx.Err() != nil {
		return orchestrator.Outcome{Kind: orchestrator.Interrupted}, nil
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "Done.", Session: "session"}, nil
}

// begin returns once the turn is over, or waits for its context.
func (f *fixture) begin(work func(context.Context)) {
	f.work = work
	require.NoError(f.t, f.Submit(f.t.Context(), orchestrator.Message{SourceID: rand.Text(), Agent: "one", ChannelID: "one", From: member, Text: "go"}))
	synctest.Wait()
}

func (f *fixture) turn(work func()) { f.begin(func(context.Context) { work() }) }

// script is a turn whose command runs a script with some effect.
func (f *fixture) script(effect func()) {
	f.turn(func() { f.bash("npm install"); effect() })
}

// crashAfter goes on from a copy of the disk as it is in the middle of a turn. DisClaw is then stopped.
func (f *fixture) crashAfter(work func()) {
	f.begin(func(ctx context.Context) { work(); <-ctx.Done() })
	home, root := f.t.TempDir(), f.t.TempDir()
	require.NoError(f.t, os.CopyFS(home, os.DirFS(filepath.Dir(f.database))))
	require.NoError(f.t, os.CopyFS(root, os.DirFS(f.root)))
	f.stop()
	f.database, f.root, f.chat = filepath.Join(home, filepath.Base(f.database)), root, simcore.Chat{}
	f.open()
}

type input struct {
	Command   string `json:"command,omitempty"`
	Path      string `json:"file_path,omitempty"`
	Content   string `json:"content,omitempty"`
	OldString string `json:"old_string,omitempty"`
	NewString string `json:"new_string,omitempty"`
}

func (f *fixture) ask(tool string, in input) orchestrator.Verdict {
	data, err := json.Marshal(in)
	assert.NoError(f.t, err)
	return f.host.Decide(f.t.Context(), orchestrator.Action{Kind: orchestrator.UseTool, Name: tool, Input: data, Dir: "/workspace"})
}

func (f *fixture) call(tool string, in input) { assert.Zero(f.t, f.ask(tool, in)) }
func (f *fixture) bash(command string)        { f.call("Bash", input{Command: command}) }

func (f *fixture) path(name string) string { return filepath.Join(f.root, "one", name) }

func (f *fixture) write(name, text string) {
	assert.NoError(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	assert.NoError(f.t, os.WriteFile(f.path(name), []byte(text), 0o644))
}

// add appends to CLAUDE.md.
func (f *fixture) add(text string) { f.write("CLAUDE.md", f.read("CLAUDE.md")+text) }

func (f *fixture) read(name string) string {
	data, err := os.ReadFile(f.path(name))
	assert.NoError(f.t, err)
	return string(data)
}

func (f *fixture) remove(name string) { assert.NoError(f.t, os.RemoveAll(f.path(name))) }

func (f *fixture) link(name, target string) {
	f.remove(name)
	assert.NoError(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	assert.NoError(f.t, os.Symlink(target, f.path(name)))
}

// files describes the whole workspace, without what was moved aside.
func (f *fixture) files() map[string]string {
	files := map[string]string{}
	require.NoError(f.t, filepath.Walk(f.path("."), func(name string, info os.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case info.Name() == workspace.SetAsideFolder:
			return filepath.SkipDir
		case info.IsDir():
			return nil
		}
		relative := name[len(f.path("."))+1:]
		content, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			content = f.read(relative)
		}
		files[relative] = info.Mode().String() + " " + content
		return nil
	}))
	return files
}

func (f *fixture) notices() []orchestrator.Post { return f.chat.Posts("🛡️") }

func (f *fixture) notice() orchestrator.Post {
	f.t.Helper()
	require.Len(f.t, f.notices(), 1)
	return f.notices()[0]
}

func (f *fixture) press(by orchestrator.Person, post orchestrator.Post, label string) error {
	f.t.Helper()
	defer synctest.Wait()
	for _, choice := range post.Buttons {
		if choice.Label == label {
			_, err := f.Press(f.t.Context(), by, choice.Action, nil)
			return err
		}
	}
	require.FailNow(f.t, "no button "+label, post.Text)
	return nil
}

//go:build unix

package checkpoint

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestWhatATurnHidesFromGitComesBack(t *testing.T) {
	for name, turn := range map[string]string{
		"files":      "printf 'code\\nREADME\\n' > app/.gitignore; echo two > app/code; rm app/README",
		"a folder":   "echo app > .gitignore; cd app; save code two; rm README",
		"everything": "echo '*' > .gitignore; echo two > app/code; rm app/README",
		"only that":  "echo '*' > app/.gitignore",
	} {
		t.Run(name, func(t *testing.T) {
			f := newGitFixture(t)
			before := f.state()
			require.Len(t, f.turn(turn).Buttons, 2)
			after := f.state()
			f.undo()
			require.Equal(t, before, f.state())
			f.undo()
			require.Equal(t, after, f.state())
		})
	}
}

func TestNewFilesThatATurnIgnoresAreNoChange(t *testing.T) {
	f := newFixture(t)
	require.Zero(t, f.run(1, ".cache/.gitignore", "*", ".cache/entry", ""))
	f.run(2, "out/old", "")
	require.Equal(t, []string{"1 file changed"}, f.run(3, ".gitignore", "out", "out/new", "", "out/deep/new", "").Notes)
}

func TestThirtyTurnsCanAllBeUndone(t *testing.T) {
	f := newGitFixture(t)
	for turn := range int64(maxCheckpoints) {
		f.run(turn, "count", fmt.Sprint(turn))
	}
	for range maxCheckpoints {
		require.FileExists(t, f.path("count"))
		_, err := f.Undo(t.Context(), orchestrator.Operator(), f.agent, "here")
		require.NoError(t, err)
		require.NoError(t, f.prune(t.Context(), f.tree(), maxCheckpoints, maxBytes))
	}
	require.NoFileExists(t, f.path("count"))
}

// claim stores a message and starts it.
func (f fixture) claim() store.Message {
	ctx := f.t.Context()
	require.NoError(f.t, f.store.AddMessage(ctx, &store.Message{
		SourceID: "1", AgentID: f.agent.ID, Conversation: "here", ChannelID: "here", SentAt: time.Now(), AdmittedAt: time.Now(), State: store.Queued,
	}, store.Reply{}, nil))
	message, _, err := f.store.Claim(ctx, time.Now(), nil)
	require.NoError(f.t, err)
	require.NoError(f.t, f.store.BeginRun(ctx, message, &store.Run{StartedAt: time.Now()}, "session"))
	return message
}

func TestOurOwnWritesAreNoPartOfATurn(t *testing.T) {
	for name, turn := range map[string]func(f fixture, write func()){
		"during it": func(f fixture, write func()) {
			end := f.begin(1)
			write()
			require.NoError(f.t, f.prune(f.t.Context(), f.tree(), maxCheckpoints, maxBytes))
			require.NoError(f.t, os.WriteFile(f.path("work"), nil, 0o600))
			end()
		},
		"before its first action": func(f fixture, write func()) {
			ctx, run := f.t.Context(), &orchestrator.Run{Agent: f.agent, Message: store.Message{ID: 1, Tree: f.agent.Tree()}, Log: f.opts.Log}
			f.beginTurn(ctx, run, &orchestrator.Prompt{})
			begun, _ := f.turns.Load(run)
			<-begun.taken
			write()
			f.awaitCheckpoint(ctx, run, orchestrator.Action{})
			require.NoError(f.t, os.WriteFile(f.path("work"), nil, 0o600))
			f.countChanges(ctx, run, &orchestrator.Receipt{})
		},
		"during a pause": func(f fixture, write func()) {
			id := f.claim().ID
			f.run(id, "work", "")
			write()
			f.run(id)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			folders := simcore.Workspaces(t, f.opts.WorkspacesRoot)
			folders.SetRecorder(f.RecordOwnWrite)
			require.NoError(t, folders.WriteFile(f.agent.Name, "CLAUDE.md", []byte("old role")))
			require.NoError(t, folders.WriteFile(f.agent.Name, "moved", nil))
			turn(f, func() {
				require.NoError(t, os.Mkdir(f.path(".claude"), 0o755))
				require.NoError(t, folders.WriteFile(f.agent.Name, ".claude/settings.json", []byte("{}")))
				require.NoError(t, folders.WriteFile(f.agent.Name, "CLAUDE.md", []byte("new role")))
				_, err := folders.MoveAsideTrusted(f.agent.Name, "moved")
				require.NoError(t, err)
			})
			require.Regexp(t, "^↩️.*\nRemoved: `work`$", f.undoNewest("").Text)
			role, err := os.ReadFile(f.path("CLAUDE.md"))
			require.NoError(t, err)
			require.Equal(t, "new role", string(role))
		})
	}
}

// crashInUndo ends an undo before or after git's part, leaves a draft, and starts the feature anew.
func (f *gitFixture) crashInUndo(afterGit bool) {
	crash := func(job int) {
		if job == 2 {
			panic("crash")
		}
	}
	if f.afterJob = crash; !afterGit {
		f.beforeJob = func(job int) error { crash(job); return nil }
	}
	require.Panics(f.t, func() { _, _ = f.Undo(f.t.Context(), orchestrator.Operator(), f.agent, f.channelID) })
	f.sh("echo half > app/.disclaw-unfinished-X")
	f.Service = Plug(f.orch, f.opts)
}

func (f *gitFixture) told() string {
	post, err := f.store.NextPost(f.t.Context(), f.channelID)
	require.NoError(f.t, err)
	return render.Worded(post.Content).Text
}

func (f *gitFixture) beforeRun() error {
	return f.finishBeforeRun(f.t.Context(), &orchestrator.Run{Agent: f.agent, Message: store.Message{Tree: f.agent.Tree()}, Log: f.opts.Log})
}

func TestAnUndoThatACrashInterruptedIsFinished(t *testing.T) {
	for name, c := range map[string]struct{ afterGit, byRun bool }{
		"before git, at the start": {false, false}, "after git, at the start": {true, false}, "before a run": {false, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newGitFixture(t)
			before, message := f.state(), f.claim()
			f.turn("cd app; save code two; save new one; git init -q ../made")
			require.NoError(t, f.store.End(t.Context(), store.Ending{Transition: store.Answer, Message: message}))
			after := f.state()
			f.crashInUndo(c.afterGit)
			if c.byRun {
				require.NoError(t, f.beforeRun())
			} else {
				require.NoError(t, f.cleanUp(t.Context()))
			}
			require.Equal(t, before, f.state())
			require.Equal(t, c.afterGit, f.jobs == 2, "git is asked again only if it has work")
			require.Regexp(t, "^↩️ .* has finished it now.\nRestored: `app/code`\nRemoved: `app/new`\nGit: .*\nCommits dropped.*Save new", f.told())
			notes, err := f.store.UndoNotes(t.Context(), f.agent.ID, "here")
			require.NoError(t, err)
			require.Regexp(t, `^\[A person has undone`, notes)
			f.undoAnyway()
			require.Equal(t, after, f.state())
		})
	}
}

func TestARunWaitsWhileAnInterruptedUndoCannotBeFinished(t *testing.T) {
	f := newGitFixture(t)
	before := f.state()
	f.turn("cd app; save code two")
	f.crashInUndo(false)
	f.beforeJob = func(int) error { return orchestrator.ErrEngineUnavailable }
	require.ErrorAs(t, f.beforeRun(), new(orchestrator.Delay))
	require.NoError(t, f.prune(t.Context(), f.tree(), 1, 1))
	f.beforeJob = nil
	require.NoError(t, f.beforeRun())
	require.Equal(t, before, f.state())
}

func TestFinishingAnUndoSparesWhatWasDoneSinceTheCrash(t *testing.T) {
	t.Run("an edit", func(t *testing.T) {
		f := newGitFixture(t)
		f.turn("cd app; save code two; save README two")
		f.crashInUndo(true)
		f.sh("echo mine > app/code")
		require.NoError(t, f.cleanUp(t.Context()))
		require.Equal(t, "mine\none", f.sh("cat app/code app/README"))
		require.Regexp(t, "Restored: `app/README`\nNot taken back.*: `app/code`", f.told())
	})
	t.Run("a commit", func(t *testing.T) {
		f := newGitFixture(t)
		f.turn("cd app; save code two")
		f.crashInUndo(false)
		f.sh("cd app; save mine one")
		require.NoError(t, f.cleanUp(t.Context()))
		require.Equal(t, "Save mine", f.sh("cd app; git status --short; git log -1 --format=%s"))
		require.Regexp(t, "DisClaw was stopped, so the undo of .* may be only partly done", f.told())
	})
}

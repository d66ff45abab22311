//go:build unix

package checkpoint

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// addWorktree gives a task a worktree of app. Its .git is relative, since git here has no /workspace.
func addWorktree(name string) string {
	return `(name=` + name + `; git -C app worktree add -q -b disclaw/$name ../.tasks/$name origin/main; echo '*' > .tasks/.gitignore
		echo "gitdir: ../../app/.git/worktrees/$name" > .tasks/$name/.git; echo "/workspace/.tasks/$name/.git" > app/.git/worktrees/$name/gitdir)
	`
}

// newTask returns a fixture whose turns run in a new task, in the thread of that name.
func (f *gitFixture) newTask(name string) *gitFixture {
	in := *f
	in.task = store.Task{AgentID: f.agent.ID, ThreadID: name, Name: name, Project: "app", Branch: "disclaw/" + name, State: store.TaskReady, CreatedAt: time.Now()}
	require.NoError(f.t, f.store.AddTask(f.t.Context(), &in.task, 10))
	in.channelID, in.messages = name, 100*in.task.ID
	f.sh(addWorktree(name))
	return &in
}

// checkout is what git and the files show of one working tree.
func (f *gitFixture) checkout(dir string) string {
	return f.sh("cd " + dir + "; git status --porcelain=v2 --branch | grep -v 'branch.ab'; git ls-files --stage; cksum *")
}

func TestEachTreeUndoesOnlyItsOwnWorkThoughAllWorkedAtOnce(t *testing.T) {
	const work = `for dir in app .tasks/a .tasks/b; do (cd $dir; save code ${dir##*/}; echo more > new; git add new); done
		cd .tasks/b; git tag v1; git branch spare; echo x > README; git stash -q -- README; git push -q origin HEAD`
	for _, dir := range []string{"app", ".tasks/a"} {
		t.Run(dir, func(t *testing.T) {
			own := newGitFixture(t)
			f, other := own.newTask("a"), "app"
			own.newTask("b")
			if dir == "app" {
				f, other = own, ".tasks/a"
			}
			before := f.checkout(dir)
			require.Equal(t, []string{"2 files changed"}, f.turn(work).Notes)
			after := f.checkout(dir)
			rest := func() string {
				return f.checkout(other) + f.checkout(".tasks/b") + f.sh("cd app; git rev-parse v1 spare stash; ls .git/refs/heads/disclaw/b.lock")
			}
			f.sh("touch app/.git/refs/heads/disclaw/b.lock")
			others := rest()
			require.NotContains(t, f.lastDiff().Text, ".tasks")

			told := f.undoIn(f.channelID).Text
			require.Regexp(t, "^↩️.*\nRestored: `(app/)?code`\nRemoved: `(app/)?new`", told)
			require.NotRegexp(t, `\.tasks|disclaw/b`, told)
			require.Equal(t, before, f.checkout(dir))
			require.Equal(t, others, rest())
			f.undo()
			require.Equal(t, after, f.checkout(dir))
			require.Equal(t, others, rest())
		})
	}
}

func TestATaskThatBeginsOrEndsDuringATurnIsNoChangeOfIt(t *testing.T) {
	f := newGitFixture(t)
	require.Zero(t, f.turn(addWorktree("a")+"cd .tasks/a; save code two"))
	require.Zero(t, f.turn("rm -r .tasks/a; cd app; git worktree prune; git branch -qD disclaw/a"))

	f.turn("cd app; save code two; git branch disclaw/b origin/main")
	f.sh("cd app; git branch -qD disclaw/b; cd ..;" + addWorktree("b"))
	f.undo()
	require.Equal(t, "one", f.sh("git -C app show disclaw/b:code"), "its branch came before the snapshot, and its worktree after")
}

func TestAnUndoDoesNotTakeWhatAnotherTreeHasCheckedOut(t *testing.T) {
	t.Run("a branch", func(t *testing.T) {
		f := newGitFixture(t)
		f.newTask("a")
		f.turn("cd app; git switch -qc side; save code two")
		f.sh("cd .tasks/a; git switch -q main; save code mine")
		task := f.checkout(".tasks/a")
		question, _ := f.undoAnyway()
		require.Contains(t, question, "has it checked out: `app: main`")
		require.Equal(t, task, f.checkout(".tasks/a"))
		require.Equal(t, "side", f.sh("git -C app branch --show-current"))
	})
	t.Run("a repository", func(t *testing.T) {
		f := newGitFixture(t)
		f.sh("rm -rf app")
		f.turn(`git clone -q "$HOST" app`)
		f.newTask("a")
		task := f.checkout(".tasks/a")
		f.undoAnyway()
		require.Equal(t, task, f.checkout(".tasks/a"))
	})
}

func TestATasksCheckpointsOutlastARestartAndGoWithTheTask(t *testing.T) {
	own, ctx := newGitFixture(t), t.Context()
	a, b := own.newTask("a"), own.newTask("b")
	own.turn("echo two > app/code")
	b.turn("echo two > .tasks/b/code")
	before := a.checkout(".tasks/a")
	a.turn("cd .tasks/a; save code two")
	own.beforeJob = func(job int) error {
		if job == 2 {
			panic("crash")
		}
		return nil
	}
	require.Panics(t, func() { a.undoIn("a") })
	require.NoError(t, own.beforeRun(), "another tree does not wait for it")
	_, err := own.store.ChangeTask(ctx, b.task.ID, func(task *store.Task) { task.State = store.TaskEnded })
	require.NoError(t, err)

	a.Service = Plug(own.orch, own.opts)
	require.NoError(t, a.cleanUp(ctx))
	require.Equal(t, before, a.checkout(".tasks/a"))
	require.Contains(t, a.told(), "has finished it now")
	require.Empty(t, b.kept())
	require.NoDirExists(t, b.snapshotDir(b.tree()))

	require.NoError(t, a.Forget(ctx, a.agent, a.task))
	require.NoError(t, a.prune(ctx, a.tree(), maxCheckpoints, maxBytes))
	require.Empty(t, a.kept())
	require.NoDirExists(t, a.snapshotDir(a.tree()))
	require.Contains(t, own.lastDiff().Text, "+two")

	require.Len(t, a.turn("echo three > .tasks/a/code").Buttons, 2, "as after it was cleared")
	require.NoError(t, a.Remove(a.agent.ID))
	_, err = a.diff(a.tree(), a.kept()[0])
	require.ErrorIs(t, err, errGone)
	left, err := os.ReadDir(a.opts.Dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestATaskRewindsAndIsUndoneWhileTheAgentWorks(t *testing.T) {
	own := newGitFixture(t)
	f := own.newTask("a")
	before := f.checkout(".tasks/a")
	f.turn("cd .tasks/a; save code two")
	own.turn("cd app; save code mine")
	f.turn("cd .tasks/a; save new one")
	own.claim()
	_, err := own.Undo(t.Context(), owner, own.agent, "here")
	require.ErrorIs(t, err, errBusy)
	require.Contains(t, f.undoIn("a").Text, "Removed: `new`")

	run := &orchestrator.Run{Agent: f.agent, Task: f.task, Message: f.message(0)}
	_, digest, err := f.Rewind(t.Context(), run, []store.Message{f.message(f.messages - 1), f.message(f.messages)}, "")
	require.NoError(t, err)
	require.Empty(t, digest)
	require.Equal(t, before, f.checkout(".tasks/a"))
	require.Equal(t, "mine", f.sh("git -C app show HEAD:code"))
}

func TestATaskWithANewThreadKeepsItsTurns(t *testing.T) {
	f := newGitFixture(t).newTask("a")
	f.turn("echo two > .tasks/a/code")
	_, err := f.store.ChangeTask(t.Context(), f.task.ID, func(task *store.Task) { task.ThreadID = "new" })
	require.NoError(t, err)
	changes, err := f.ChangesOf(t.Context(), owner, f.agent, f.messages)
	require.NoError(t, err)
	require.Equal(t, []string{"code"}, paths(changes.Paths, nil))
	require.Contains(t, f.undoIn("new").Text, "Restored: `code`")
}

func TestOnlyItsOwnTreeCountsAsSavedByATurnsCheckpoint(t *testing.T) {
	own := newGitFixture(t)
	f := own.newTask("a")
	f.sh("echo mine > .tasks/a/draft; echo theirs > app/draft; cd app; git switch -qc side; save code side; git switch -q main")
	run := &orchestrator.Run{Agent: f.agent, Task: f.task, Message: f.message(1), Log: f.opts.Log}
	f.beginTurn(t.Context(), run, &orchestrator.Prompt{})
	f.awaitCheckpoint(t.Context(), run, orchestrator.Action{})
	f.sh("echo mine too > .tasks/a/fresh; echo theirs too > app/fresh")
	require.NoError(t, f.Survey(t.Context(), run, func(v *snapshot.Survey) {
		require.Equal(t, []snapshot.Unsaved{{Path: ".tasks/a/fresh", New: true}, {Path: "app/draft"}, {Path: "app/fresh"}}, v.Unsaved(snapshot.Query{
			Choose: func(file snapshot.File) snapshot.Choice {
				switch {
				case file.Name()[0] == '.' && file.Path != store.TasksFolder:
					return snapshot.Skip
				case file.IsDir():
					return snapshot.Enter
				}
				return snapshot.Take
			},
		}))
		require.Equal(t, []string{"side"}, v.UnsavedBranches(".tasks/a", []string{"side"}), "no undo in the task would bring it back")
	}))
}

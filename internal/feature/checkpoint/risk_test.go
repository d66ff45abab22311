package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func (f fixture) path(name string) string { return filepath.Join(f.workspace(f.agent), name) }

// begin starts a turn, and returns what ends it.
func (f fixture) begin(messageID int64) (end func()) {
	ctx, run := f.t.Context(), &orchestrator.Run{Agent: f.agent, Task: f.task, Message: f.message(messageID), Log: f.opts.Log}
	f.beginTurn(ctx, run, &orchestrator.Prompt{})
	require.Zero(f.t, f.awaitCheckpoint(ctx, run, orchestrator.Action{}))
	return func() { f.countChanges(ctx, run, &orchestrator.Receipt{}) }
}

func (f fixture) undoNewest(accepted string) (notice store.Content) {
	require.NoError(f.t, f.withSnapshots(f.tree(), func(snaps *treeSnapshots) (err error) {
		notice, _, err = f.revert(f.t.Context(), snaps, undoRequest{channelID: f.channelID, tree: f.tree(), accepted: accepted}, span{Checkpoint: f.kept()[0]})
		return errors.Join(err, f.dropPlan(f.t.Context(), f.tree()))
	}))
	return render.Worded(notice)
}

// requireAsks checks that an undo removes the file only once its question is answered.
func (f fixture) requireAsks(why, file string) {
	question := f.undoNewest("")
	require.Regexp(f.t, why, question.Text)
	require.FileExists(f.t, f.path(file))
	f.undoNewest(strings.Split(question.Buttons[0].Action, ":")[2])
	require.NoFileExists(f.t, f.path(file))
	f.undoNewest("")
	require.FileExists(f.t, f.path(file), "the way back needs no question")
}

func TestAnUndoAsksBeforeItRemovesWhatMayBeTheOnlyCopy(t *testing.T) {
	f := newFixture(t)
	f.run(1, ".gitignore", "data/", "a/data/rows", "rows", "big.csv", "")
	require.NoError(t, os.Truncate(f.path("big.csv"), 30<<20))
	f.run(2, "new", "text")
	require.Contains(t, f.undoNewest("").Text, "Removed: `new`", "what is left out is still there")

	end := f.begin(3)
	require.NoError(t, os.Remove(f.path("big.csv")))
	require.NoError(t, os.WriteFile(f.path("big.csv.gz"), []byte("packed"), 0o600))
	end()
	f.requireAsks("cannot come back: `big.csv`\n", "big.csv.gz")

	end = f.begin(4)
	require.NoError(t, os.Rename(f.path("a/data"), f.path("dataset")))
	end()
	f.requireAsks("cannot come back: `a/data`\n", "dataset/rows")
}

func TestAnUndoAsksAboutAFileThatWasMovedOutOfAnIgnoredFolder(t *testing.T) {
	f := newFixture(t)
	f.run(1, ".gitignore", "data/", "data/2024/rows", "rows", "data/notes", "mine", "notes", "old", "node_modules/x", "")

	end := f.begin(2)
	require.NoError(t, os.Rename(f.path("data/2024/rows"), f.path("rows")))
	require.NoError(t, os.WriteFile(f.path("rows"), []byte("rows, edited"), 0o600))
	end()
	require.NoError(t, f.prune(t.Context(), f.tree(), maxCheckpoints, maxBytes))
	f.requireAsks("cannot come back: `data/2024/rows`\n", "rows")

	end = f.begin(3)
	require.NoError(t, os.Rename(f.path("data/notes"), f.path("notes")))
	end()
	require.Contains(t, f.undoNewest("").Text, "cannot come back: `data/notes`\n", "it was moved over another file")

	end = f.begin(4)
	require.NoError(t, os.Remove(f.path("node_modules/x")))
	for _, name := range []string{"data/more", "new"} {
		require.NoError(t, os.WriteFile(f.path(name), []byte("text"), 0o600))
	}
	end()
	notice := f.undoNewest("")
	require.Contains(t, notice.Text, "Removed: `new`", "packages can be installed again")
	require.Contains(t, notice.Footer, "Undo here brings back")
}

func TestAnUndoAsksAboutWhatCannotComeBackAndNamesIt(t *testing.T) {
	f := newFixture(t)
	f.run(1, "lib/.gitignore", ".env\ndata", "lib/.env", "KEY=1", "lib/data/rows", "", "lib/code", "one")
	f.run(2, "lib/.gitignore", ".env")
	require.NotContains(t, f.undoNewest("").Text, "cannot come back", "a folder that is no longer ignored is still there")

	end := f.begin(3)
	require.NoError(t, os.RemoveAll(f.path("lib")))
	end()
	const lost = "cannot come back: `lib/.env`, `lib/data`$"
	question := f.undoNewest("")
	require.Regexp(t, "^⚠️ Nothing was undone.\n.*"+lost, question.Text)
	require.Regexp(t, "Restored: .*`lib/code`\n.*"+lost, f.undoNewest(strings.Split(question.Buttons[0].Action, ":")[2]).Text)
}

func TestAnUndoLeavesALargeFileThatWasRenamed(t *testing.T) {
	f := newFixture(t)
	f.run(1, "big.csv", "")
	require.NoError(t, os.Truncate(f.path("big.csv"), 30<<20))
	end := f.begin(2)
	require.NoError(t, os.Rename(f.path("big.csv"), f.path("rows.csv")))
	end()
	require.Regexp(t, "Not taken back.*: `big.csv`, `rows.csv`", f.undoNewest("").Text)
	require.FileExists(t, f.path("rows.csv"))
}

func TestAnUndoAsksIfFilesChangedDuringAPause(t *testing.T) {
	f := newFixture(t)
	f.run(1, "a", "first")
	f.run(1, "b", "second")
	require.Contains(t, f.undoNewest("").Text, "Removed: `a`, `b`", "nothing changed during this pause")

	f.run(2, "a", "first")
	require.NoError(t, os.WriteFile(f.path("mine"), []byte("by hand"), 0o600))
	f.run(2, "b", "second")
	f.run(2, "c", "after a quiet pause")
	f.requireAsks("was paused.*`mine`", "mine")
}

func TestAnUndoAsksIfTheTurnWasInterrupted(t *testing.T) {
	for _, resumed := range []bool{false, true} {
		f := newFixture(t)
		f.begin(1)
		require.NoError(t, os.WriteFile(f.path("mine"), []byte("by hand"), 0o600))
		if resumed {
			f.run(1)
		} else {
			f.run(2)
		}
		f.requireAsks("was stopped.*`mine`", "mine")
	}
}

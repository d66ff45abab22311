//go:build unix

package checkpoint

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var (
	editCode = orchestrator.Action{Kind: orchestrator.UseTool, Name: "Write", Dir: "/workspace", Input: []byte(`{"file_path":"/workspace/app/code","content":""}`)}
	install  = orchestrator.Action{Kind: orchestrator.UseTool, Name: "Bash", Dir: "/workspace", Input: []byte(`{"command":"npm install"}`)}
)

func withPreview(t *testing.T) *gitFixture {
	f := newGitFixture(t)
	simcore.StartServer(t, f.orch, f.agent)
	return f
}

// turnWith makes the calls, and the script stands for all that they and the preview write. It returns the receipt's notes.
func (f *gitFixture) turnWith(script string, actions ...orchestrator.Action) []string {
	set, err := profiles.Load(f.t.TempDir())
	require.NoError(f.t, err)
	profile, _ := set.Get(f.agent.Profile)
	f.messages++
	ctx, run := f.t.Context(), &orchestrator.Run{Agent: f.agent, Profile: profile, Message: f.message(f.messages), Log: f.opts.Log}
	f.beginTurn(ctx, run, &orchestrator.Prompt{})
	for _, action := range actions {
		require.Zero(f.t, f.awaitCheckpoint(ctx, run, action))
	}
	f.sh(script)
	var receipt orchestrator.Receipt
	f.countChanges(ctx, run, &receipt)
	f.endTurn(ctx, run, orchestrator.Outcome{})
	return receipt.Notes
}

func (f *gitFixture) undoLatest() string {
	content, err := f.Undo(f.t.Context(), orchestrator.Operator(), f.agent, "here")
	require.NoError(f.t, err)
	return render.Worded(content).Text
}

func TestATurnWithoutProgramsHasOnlyTheFilesThatItNamed(t *testing.T) {
	f := withPreview(t)
	require.Equal(t, []string{"1 file changed"}, f.turnWith("echo two > app/code; mkdir app/data; echo row > app/data/db; echo GET > log", editCode))
	require.NotContains(t, f.lastDiff().Text, "GET")
	require.Empty(t, f.turnWith("echo GET >> log", editCode))
	require.Contains(t, f.undoLatest(), "Restored: `app/code`")
	require.Equal(t, "one\nrow\nGET\nGET", f.sh("cat app/code app/data/db log"))
}

func TestAFileThatAlsoChangedBetweenTurnsIsThePreviews(t *testing.T) {
	f := withPreview(t)
	f.turnWith("true", install)
	f.sh("echo row > db; echo mine > app/code")
	require.Equal(t, []string{"1 file changed", "Taken for the preview's: db"}, f.turnWith("echo row >> db; echo two > app/code", editCode, install))
	f.undoLatest()
	require.Equal(t, "mine\nrow\nrow", f.sh("cat app/code db"))
}

func TestUndoLeavesAnUnsureFileThatHasChangedSince(t *testing.T) {
	f := withPreview(t)
	require.Equal(t, []string{"3 files changed", "2 files of those perhaps by the preview"},
		f.turnWith("echo two > app/code; touch lock; echo row > db", editCode, install))
	require.Contains(t, f.lastDiff().Text, "perhaps by the preview: `db`, `lock`")
	f.sh("echo row >> db")
	require.Contains(t, f.undoLatest(), "Restored: `app/code`\nRemoved: `lock`\nNot taken back (a preview may have written them, and they have changed since): `db`")
	require.Equal(t, "one\nrow\nrow", f.sh("cat app/code db"))
}

func TestUndoStillAsksAboutLaterEditsBesideAPreview(t *testing.T) {
	f := withPreview(t)
	f.turnWith("echo two > app/code; echo GET > log", editCode, install)
	f.sh("echo mine > app/code; echo GET >> log")
	require.Contains(t, f.undoLatest(), "Nothing was undone. 1 file changed after")
	require.Equal(t, "mine", f.sh("cat app/code"))
}

func TestWhatAPreviewWritesDuringAnUndoIsNoPartOfIt(t *testing.T) {
	f := withPreview(t)
	f.turnWith("cd app; save code two", editCode, install)
	f.afterJob = func(int) { f.sh("echo GET >> log") }
	f.undoLatest()
	require.FileExists(t, f.path("log"))
	changes, err := f.changes(f.tree(), f.kept()[0])
	require.NoError(t, err)
	require.Equal(t, []string{"app/code"}, paths(changes.Paths, nil))
}

func TestARewindPassesOverAPreviewsLog(t *testing.T) {
	f := withPreview(t)
	for _, text := range []string{"two", "three"} {
		f.turnWith("echo "+text+" > app/code; echo GET >> log", editCode, install)
		f.sh("echo GET >> log")
	}
	run := &orchestrator.Run{Agent: f.agent, Message: f.message(3)}
	_, question, err := f.Rewind(t.Context(), run, []store.Message{{ID: 1}, {ID: 2}}, "")
	require.NoError(t, err)
	require.Empty(t, question)
	require.Equal(t, "one\n4", f.sh("cat app/code; grep -c GET log"))
}

func TestUndoOfAMergeLeavesAPreviewsLog(t *testing.T) {
	f := withPreview(t)
	run := &orchestrator.Run{Agent: f.agent, Message: f.message(1), Log: f.opts.Log}
	run.Agent.ChannelID = "here"
	_, err := f.Record(t.Context(), run, func() error { f.sh("echo two > app/code; echo GET > log"); return nil })
	require.NoError(t, err)
	f.sh("echo GET >> log")
	f.undoLatest()
	require.Equal(t, "one\nGET\nGET", f.sh("cat app/code log"))
}

func TestAPreviewsWritesDuringAPauseRaiseNoQuestion(t *testing.T) {
	f := withPreview(t)
	f.turnWith("echo two > app/code; echo GET > log", editCode, install)
	f.sh("echo GET >> log; echo mine > notes")
	f.messages-- // The same message goes on.
	require.Equal(t, []string{"1 file changed", "Taken for the preview's: log"}, f.turnWith("echo GET >> log", install))
	require.Contains(t, f.undoLatest(), "Restored: `app/code`")
	require.Equal(t, "one\nmine\n3", f.sh("cat app/code notes; grep -c GET log"))
}

func TestAnEditOfTheTurnsFileDuringAPauseStillRaisesAQuestion(t *testing.T) {
	f := withPreview(t)
	f.turnWith("echo two > app/code", editCode)
	f.sh("echo mine > app/code")
	f.messages--
	f.turnWith("true", install)
	require.Contains(t, f.undoLatest(), "was paused")
	require.Equal(t, "mine", f.sh("cat app/code"))
}

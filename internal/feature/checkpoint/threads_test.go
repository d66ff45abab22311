//go:build unix

package checkpoint

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var owner = orchestrator.Person{ID: "1", Owner: true}

// turnIn runs a script as the turn of a stored message, in a thread that is private if it has an author.
func (f *gitFixture) turnIn(channelID, author, script string) {
	ctx := f.t.Context()
	require.NoError(f.t, f.orch.Submit(ctx, orchestrator.Message{
		SourceID: channelID + script, Agent: f.agent.Name, ChannelID: channelID, PrivateThreadAuthor: author, From: owner, Text: "go",
	}))
	message, _, err := f.store.Claim(ctx, time.Now(), nil)
	require.NoError(f.t, err)
	require.NoError(f.t, f.store.BeginRun(ctx, message, &store.Run{StartedAt: time.Now()}, "session-"+channelID))
	f.channelID, f.messages = channelID, message.ID-1
	f.turn(script)
	require.NoError(f.t, f.store.End(ctx, store.Ending{Transition: store.Answer, Message: message}))
}

func (f *gitFixture) undoIn(channelID string) store.Content {
	content, err := f.Undo(f.t.Context(), owner, f.agent, channelID)
	require.NoError(f.t, err)
	return render.Worded(content)
}

// confirm answers a question with Undo anyway, and returns the notice.
func (f *gitFixture) confirm(question store.Content, channelID string) store.Content {
	_, argument, _ := strings.Cut(question.Buttons[0].Action, ":")
	key, accepted, _ := strings.Cut(argument, ":")
	content, err := f.Service.undo(f.t.Context(), undoRequest{by: owner, tree: f.tree(), key: key, channelID: channelID, accepted: accepted})
	require.NoError(f.t, err)
	return render.Worded(content)
}

func (f *gitFixture) notesIn(channelID string) string {
	notes, err := f.store.UndoNotes(f.t.Context(), f.agent.ID, channelID)
	require.NoError(f.t, err)
	return strings.Join(notes, "\n")
}

func TestUndoAndDiffActOnTheirOwnThread(t *testing.T) {
	f := newGitFixture(t)
	f.turnIn("11", "", "echo lunch > first")
	f.turnIn("22", owner.ID, "echo salaries > second")

	_, err := f.Diff(t.Context(), owner, f.agent, "33")
	require.ErrorIs(t, err, errNoTurn)
	for channelID, want := range map[string]string{"11": "+lunch", "22": "+salaries"} {
		shown, err := f.Diff(t.Context(), owner, f.agent, channelID)
		require.NoError(t, err)
		require.Contains(t, shown.Text, want)
	}
	require.Regexp(t, "^↩️.*\nRemoved: `first`$", f.undoIn("11").Text)
	_, err = f.Undo(t.Context(), owner, f.agent, "11")
	require.ErrorIs(t, err, errNoTurn)
	require.FileExists(t, f.path("second"))
}

func TestUndoingOverAnotherThreadAsksAndTellsIt(t *testing.T) {
	for name, later := range map[string]string{"a file": "echo more >> app/code", "a commit": "cd app; save other one"} {
		t.Run(name, func(t *testing.T) {
			f := newGitFixture(t)
			before := f.sh("cat app/*")
			f.turnIn("11", "", "cd app; save code two")
			f.turnIn("22", "", later)
			f.turnIn("33", "", "echo apart > notes")

			question := f.undoIn("11")
			require.Regexp(t, "(?s)Nothing was undone.*Later work in <#22> is affected", question.Text)
			require.NotContains(t, question.Text, "<#33>")
			require.Empty(t, f.notesIn("22"))

			require.Contains(t, f.confirm(question, "11").Text, "↩️")
			require.Equal(t, before, f.sh("cat app/*"))
			require.FileExists(t, f.path("notes"))
			require.Regexp(t, "overwrote later work from other threads.*: `app/(code|other)`", f.notesIn("22"))
		})
	}
}

func TestAnUndoNamesNothingOfAPrivateThread(t *testing.T) {
	f := newGitFixture(t)
	f.turnIn("11", "", "echo lunch > menu")
	f.turnIn("11", "", "cd app; save code two")
	f.turnIn("22", owner.ID, "echo '*.xls' > .gitignore; echo x > salaries.xls; cd app; save salaries high")

	question := f.undoIn("11")
	done := f.confirm(question, "11")
	require.NoFileExists(t, f.path("app/salaries"))
	_, err := f.diff(f.tree(), f.kept()[0])
	require.ErrorIs(t, err, errPrivateChanges)
	back := f.undoNewest("")
	require.FileExists(t, f.path("app/salaries"))
	for _, content := range []store.Content{question, done, back} {
		require.Contains(t, content.Text, "a private thread")
		require.NotRegexp(t, "salaries|<#22>", content.Text)
	}

	f.turnIn("11", "", "echo dinner > menu")
	require.Regexp(t, "^↩️.*\nRestored: `menu`$", f.undoIn("11").Text, "what is left out may be the private thread's")
}

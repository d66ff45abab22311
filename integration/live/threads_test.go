//go:build integration

package live_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestAThreadHasItsOwnSessionInTheSameWorkspace(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sandboxed", "")
	r.Ask(agent, "only for the channel")
	r.WriteFile(r.Path(agent, "notes.md"), "Friday")
	starter := r.Say(agent, "a plan for the launch")
	r.answer(starter)
	thread := r.owner.StartThreadFrom(starter, "launch").ID

	read := simmodel.Call("Read", input{"file_path": "/workspace/notes.md"})
	require.Contains(t, r.Ask(thread, "only for the thread "+simmodel.Orders(read, simmodel.EchoResults())), "Friday")
	first := r.heard("only for the thread")
	require.True(t, first.Contains("a plan for the launch"), "it knows the message that it grew from")
	require.False(t, first.Contains("only for the channel"))

	r.Ask(agent, "back in the channel")
	require.True(t, r.heard("back in the channel").Contains("only for the channel"))
	require.False(t, r.heard("back in the channel").Contains("only for the thread"))

	// /new in the channel leaves the thread alone, and so does being archived, even under an answer.
	r.Command(agent, "new", nil)
	r.Discord.ArchiveThread(thread)
	message, release := r.hold(thread, "after a long quiet", simmodel.Say("Still here, and done."), 11)
	require.True(t, r.heard("after a long quiet").Contains("only for the thread"))
	r.shown(thread, "Still here,")
	r.awaitMark(message, "👀")
	// An edit on its way would meet the archiving before the bot could know of it. So edits fail from
	// before that until the bot has reopened the thread.
	lift := r.Discord.Fail(simdiscord.Fault{Contains: thread + "/messages/", Status: http.StatusBadGateway, Times: simdiscord.Always})
	release()
	r.Await("an edit to fail", func() bool { return r.Discord.Statuses()[http.StatusBadGateway] > 0 })
	r.Discord.ArchiveThread(thread)
	r.Await("the thread to be reopened", func() bool {
		now, _ := r.Discord.Channel(thread)
		return !now.Archived
	})
	lift()
	require.Equal(t, []string{"Still here, and done."}, r.answer(message))
}

func TestACommandThatBeginsAThreadIsToldWhatItGrewFrom(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sandboxed", "")
	r.WriteFile(r.Path(agent, ".claude/commands/explain.md"), "Explain it to $ARGUMENTS")
	r.WriteFile(r.Path(agent, "private.txt"), "the private text")
	starter := r.Discord.AddBot("builds").Say(agent, "/clear the build failed, see @private.txt")
	thread := r.owner.StartThreadFrom(starter, "build").ID

	r.Command(thread, "run", simdiscord.Args{"name": "explain", "arguments": "a child"})
	require.True(t, r.heard("Explain it to a child").Contains("the build failed"))
	r.Ask(thread, "and then?")
	require.True(t, r.heard("and then?").Contains("the build failed"))
	require.False(t, r.everHeard("the private text"))
}

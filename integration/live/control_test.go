//go:build integration

package live_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestAShellCommandIsShownStoppedAndContinued(t *testing.T) {
	t.Parallel()
	r := newRig(t, "developer", "warm_containers: 0")
	toil := func(name string) simmodel.Reply {
		return simmodel.Call("Bash", input{"command": "touch " + name + " && sleep 600 && touch finished", "timeout": 600_000})
	}
	message := r.Say(agent, "the first task "+simmodel.Orders(
		simmodel.Call("TaskCreate", input{"subject": "Read", "description": "it"}),
		simmodel.Call("TaskCreate", input{"subject": "Build", "description": "it"}),
		simmodel.Call("TaskUpdate", input{"taskId": "1", "status": "completed"}),
		simmodel.Call("TaskUpdate", input{"taskId": "2", "status": "in_progress"}),
		simmodel.Together(simmodel.Say("Building now."), toil("one")),
	))
	status := r.shown(agent, `^Building now\.\n-# .*touch one.* · 1/2 Build · [\dm ]+s$`)
	r.awaitFile("one")
	require.Regexp(t, "started .* for `owner` in <#\\d+>: `.*touch one", r.Command(agent, "status", nil).Content)

	_, err := r.Discord.AddMember("stranger").Click(status, "Stop").Await(r.Context())
	require.NoError(t, err)
	clicked := time.Now()
	r.click(status, "Stop")
	require.Equal(t, "⏹️", r.Outcome(message))
	stopped := r.shown(agent, `Stopped by owner\.\n-# [\dm ]+s · 1 tool · `)
	require.Equal(t, "Building now.", r.Discord.Message(status.ID).Content)
	require.Empty(t, r.Discord.Message(status.ID).Buttons)
	r.eventually("the container to go", func() bool { return len(r.Containers(agent)) == 0 })
	t.Logf("after Stop, the notice took %s, and the container was gone within %s", stopped.Created.Sub(clicked), time.Since(clicked))
	require.True(t, r.click(status, "Stop").Ephemeral, "a stale button is explained to whoever clicked")

	r.click(stopped, "Continue")
	r.shown(agent, `You said: Continue where you left off.*\n-# .*tokens`)
	request := r.heard("Continue where you left off")
	require.True(t, request.Contains("the first task") && request.Contains("Building now."), "the session is kept")
	require.False(t, request.Contains("<turn role="), "and is not rebuilt from history")
	left := r.Discord.Message(stopped.ID).Buttons
	require.Len(t, left, 2)
	require.Equal(t, []string{"Diff", "Undo"}, []string{left[0].Label, left[1].Label}, "Continue is used up")
	require.True(t, r.click(stopped, "Continue").Ephemeral, "a second click starts nothing")

	message = r.Say(agent, simmodel.Orders(toil("two")))
	r.awaitFile("two")
	behind := r.Say(agent, "behind it")
	require.Contains(t, r.Command(harness.Management, "stop", simdiscord.Args{"agent": agent}).Content, "The session is kept")
	require.Equal(t, "⏹️", r.Outcome(message))
	require.Equal(t, "✅", r.Outcome(behind), "the queue is kept too")
	require.True(t, r.heard("behind it").Contains("the first task"))
	require.NoFileExists(t, r.Path(agent, "finished"))
	require.Contains(t, r.Command(agent, "stop", nil).Content, "Nothing is running")
}

func TestSteeringEditsAndDeletions(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sandboxed", "")
	running, release := r.hold(agent, "paint it red", simmodel.Say("Painting it, in red."), 12)
	edited, deleted, linked := r.Say(agent, "a tpyo"), r.Say(agent, "a regret"), r.Say(agent, "see https://example.com")
	for _, message := range []simdiscord.Message{edited, deleted, linked} {
		r.awaitMark(message, "⏳")
	}
	status := r.Command(agent, "status", nil)
	require.True(t, status.Ephemeral)
	require.Contains(t, status.Content, "3 queued. The agent answers one message at a time.")

	r.Discord.Unfurl(running, "https://example.com")
	r.Discord.Unfurl(linked, "https://example.com")
	r.owner.Edit(edited, "no typo")
	r.owner.Edit(running, "paint it blue")
	r.owner.Delete(deleted)
	// Events are taken in order, so with this one marked, all those before it have been.
	last := r.Say(agent, "the last")
	r.awaitMark(last, "⏳")
	require.Contains(t, r.Command(agent, "steer", simdiscord.Args{"text": "and varnish it"}).Content, "Added to the running turn")
	require.Contains(t, r.Command(agent, "steer", simdiscord.Args{"text": strings.Repeat("é", 4001)}).Content, "the most is 4,000")
	release()

	for _, message := range []simdiscord.Message{running, edited, linked, last} {
		require.Equal(t, "✅", r.Outcome(message))
	}
	require.False(t, r.heard("paint it blue").Contains("no typo"), "the correction joined the running turn")
	require.False(t, r.heard("and varnish it").Contains("no typo"), "and so did the steer")
	texts := r.Texts(agent)
	require.Equal(t, []string{"You said: no typo", "You said: see https://example.com", "You said: the last"}, texts[len(texts)-3:])
	require.False(t, r.everHeard("a tpyo") || r.everHeard("a regret"))
	require.False(t, r.everHeard("It now reads:\n\npaint it red"), "a link's preview is no correction")

	running, _ = r.hold(agent, "never mind", simmodel.Say("Beginning, and going on."), 10)
	r.shown(agent, "Beginning,")
	r.owner.Delete(running)
	r.shown(agent, "Stopped, because the message was deleted")
	require.Equal(t, "You said: next", r.Ask(agent, "next"))
}

func TestCompactNewAndTheContext(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sandboxed", "")
	r.cues.Store("remember the walrus", simmodel.Say("I will.").Using(simmodel.Usage{InputTokens: 50_000, OutputTokens: 20}))
	r.Ask(agent, "hello")
	r.Ask(agent, "remember the walrus")
	require.Regexp(t, `is not running\.\nContext: [1-9]\d?% full, 50k of \d+k tokens\.`, r.Command(agent, "status", nil).Content)

	require.Equal(t, "Compacting the session.", r.Command(agent, "compact", nil).Content)
	r.shown(agent, `^Compacted the conversation\.`)
	require.NotContains(t, r.Command(agent, "status", nil).Content, "50k of", "the old measure no longer holds")
	r.Ask(agent, "after the summary")
	require.True(t, r.heard("after the summary").Contains("continued from a previous conversation"))

	require.Contains(t, r.Command(agent, "new", nil).Content, "fresh session")
	require.Equal(t, "You said: afresh", r.Ask(agent, "afresh"))
	fresh := r.heard("afresh")
	require.False(t, fresh.Contains("after the summary") || fresh.Contains("walrus"))

	help := r.Command(agent, "help", nil).Content
	require.LessOrEqual(t, strings.Count(help, "\n"), 15, "it fits on a phone")
	require.Less(t, len(help), 900, help)
}

package discord

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func TestTalkToAnotherPersonStartsNoRun(t *testing.T) {
	w := recording(t)
	owner, ana := w.Owner(), w.AddMember("ana")
	at, bot := ana.Mention(), w.Bot().Mention()
	hers := ana.Say("scribe", owner.Mention()+" the build is red")
	for _, text := range []string{at + " lunch at 12?", at, "Hey, " + at + ": lunch?"} {
		w.awaitReaction(owner.Say("scribe", text), "💬")
	}
	w.awaitReaction(owner.Say("scribe", "sorry, my fault", simdiscord.ReplyTo(hers)), "💬")
	require.Empty(t, w.askedTexts())

	for _, m := range []simdiscord.Message{
		owner.Say("scribe", "ask "+at+"'s branch to be merged"),
		owner.Say("scribe", at+"’s branch needs a review"),
		owner.Say("scribe", at+" "+bot+" what do you two think?"),
		owner.Say("scribe", bot+" fix this", simdiscord.ReplyTo(hers)),
		owner.Say("scribe", "fix this", simdiscord.ReplyWithoutPing(hers)),
		owner.Say("scribe", "why?", simdiscord.ReplyTo(w.AddWebhook("ci").Say("scribe", "failed"))),
	} {
		w.awaitReaction(m, "✅")
	}
	require.Len(t, w.askedTexts(), 6)
	said := strings.Join(w.said("scribe"), "\n")
	require.Equal(t, 1, strings.Count(said, "edit it to mention me"), said)
	require.Empty(t, w.Message(hers.ID).Reactions, "she has no access")
}

func TestCatchingUpAndEditsKnowTalkToAnotherPerson(t *testing.T) {
	w := newRecorder(t)
	first, owner, at := w.open(), w.Owner(), w.AddMember("ana").Mention()
	w.awaitReaction(owner.Say("scribe", "before"), "✅")
	first.stop()
	aside, task := owner.Say("scribe", at+" lunch?"), owner.Say("scribe", "task")
	w.start()
	w.awaitReaction(task, "✅")
	w.awaitReaction(aside, "💬")
	require.Equal(t, []string{"before", "task"}, w.askedTexts())

	owner.Edit(aside, at+" lunch at 12?")
	owner.Edit(aside, "book lunch for "+at)
	w.awaitReaction(aside, "✅")
	require.Equal(t, []string{"book lunch for @ana"}, w.askedTexts())

	holding, waiting := w.hold(), owner.Say("scribe", "coffee?")
	w.awaitReaction(waiting, "👀", "⏳")
	owner.Edit(waiting, at+" coffee?")
	w.awaitReaction(waiting, "⏹️")
	owner.Delete(holding)
}

func TestTalkThatIsEditedForTheAgentDuringAnOutageRuns(t *testing.T) {
	w := newRecorder(t)
	first, owner, at := w.open(), w.Owner(), w.AddMember("ana").Mention()
	kept, edited := owner.Say("scribe", at+" coffee?"), owner.Say("scribe", at+" lunch?")
	w.awaitReaction(kept, "💬")
	w.awaitReaction(edited, "💬")
	first.stop()
	owner.Edit(kept, at+" tea?")
	owner.Edit(edited, "book lunch")
	w.start()
	w.awaitReaction(edited, "✅")
	require.Equal(t, []string{"book lunch"}, w.askedTexts())
}

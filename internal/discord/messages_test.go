package discord

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestMessagesAreAnsweredOnceAndInOrder(t *testing.T) {
	w := running(t)
	w.addAgent("scribe")
	w.RenameChannel("scribe", "desk")
	w.RepeatEvents(true)
	var sent []simdiscord.Message
	var want []string
	for i := range 9 {
		if i == 4 {
			w.Disrupt(simdiscord.Drop)
		}
		text := "@everyone `" + w.Owner().Mention() + "`" + strconv.Itoa(i)
		sent, want = append(sent, w.Owner().Say("desk", text)), append(want, w.Owner().Name+" in #desk: "+text)
	}
	for _, message := range sent {
		w.awaitReaction(message, "✅")
	}
	require.Equal(t, want, w.said("desk"))
	require.Equal(t, 1, w.Identifies())
}

func TestOnlyPeopleWithAccessAreAnswered(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	role := w.AddRole("team")
	w.access.Members = []string{role}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("scribe")

	stranger := w.AddMember("stranger")
	w.Owner().DM("direct")
	otherBot := w.AddBot("other")
	otherBot.SetRoles(role)
	ignored := []simdiscord.Message{
		otherBot.Say("scribe", "bot", simdiscord.ComponentsV2()),
		w.AddWebhook("hook").Say("scribe", "webhook"),
		stranger.Say("scribe", "anyone there?"),
		stranger.Say("scribe", "hello?"),
		w.Owner().Say("scribe", "pinned", simdiscord.System(6)),
		w.Owner().Say("general", "elsewhere"),
	}
	w.awaitReaction(w.AddMember("member", role).Say("scribe", "hello", simdiscord.ReplyWithoutPing(ignored[0])), "✅")

	require.Equal(t, []string{render.Words(orchestrator.Explain(orchestrator.ErrNoAccess)), "member in #scribe: hello"}, w.said("scribe"))
	require.Equal(t, ignored[2].ID, w.BotMessages("scribe")[0].ReplyTo)
	for _, message := range ignored {
		require.Empty(t, w.Message(message.ID).Reactions)
	}
}

func TestLongAnswerArrivesWholeThroughFaults(t *testing.T) {
	w := running(t)
	w.addAgent("scribe")
	w.Fail(simdiscord.Fault{Method: "POST", Path: "/messages", Contains: "line", Kind: simdiscord.StoreThenCut})
	w.Fail(simdiscord.Fault{Method: "PUT", Path: "/@me", Kind: simdiscord.GlobalLimit})
	w.awaitReaction(w.Owner().Say("scribe", "\n```\n"+strings.Repeat("line\n", 780)+"```"), "✅")

	parts := w.said("scribe")
	require.Len(t, parts, 3)
	require.Equal(t, 780, strings.Count(strings.Join(parts, ""), "line"))
}

func TestMessageThatCannotBeTakenGetsAReactionAndTheNextIsServed(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	w.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{BeforeMessage: func(_ context.Context, _ store.Agent, m *orchestrator.Message) error {
		if m.Text == "bad" {
			panic("a bug")
		}
		return nil
	}}}}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("scribe")
	w.awaitReaction(w.Owner().Say("scribe", "bad"), "❌")
	w.awaitReaction(w.Owner().Say("scribe", "good"), "✅")
}

func TestEditsAndDeletionsReachTheQueue(t *testing.T) {
	w := recording(t)
	owner := w.Owner()
	holding := w.hold()
	edited, deleted, previewed := owner.Say("scribe", "tpyo"), owner.Say("scribe", "never mind"), owner.Say("scribe", "see https://example.com")
	purged := []simdiscord.Message{owner.Say("scribe", "spam"), owner.Say("scribe", "more spam")}
	w.awaitReaction(edited, "👀", "⏳")
	owner.Edit(edited, "typo, "+owner.Mention())
	owner.Delete(deleted)
	w.Unfurl(previewed, "https://example.com")
	w.Purge(purged...)
	last := owner.Say("scribe", "last")
	owner.Delete(holding)

	w.awaitReaction(last, "✅")
	w.awaitReaction(edited, "✅")
	require.Equal(t, []string{"typo, @" + owner.Name, "see https://example.com", "last"}, w.askedTexts())
}

func TestOnlyARealEditByAMemberSteers(t *testing.T) {
	w := newRecorder(t)
	role := w.AddRole("team")
	w.access.Members = []string{role}
	w.open()
	member := w.AddMember("member", role)
	running := member.Say("scribe", "hold")
	require.Equal(t, "hold", w.asked().Text)

	w.Unfurl(running, "https://example.com")
	member.Edit(running, "first")
	w.Unfurl(running, "https://example.com")
	member.SetRoles()
	member.Edit(running, "without access")
	member.SetRoles(role)
	member.Edit(running, "second")
	require.Regexp(t, `\nfirst$`, w.asked().Text)
	require.Regexp(t, `\nsecond$`, w.asked().Text)

	require.NotEmpty(t, w.response(member.Command("scribe", "stop", nil)).Content)
	w.awaitReaction(running, "⏹️")
}

func TestSlowDownloadHoldsOnlyItsOwnAgent(t *testing.T) {
	w := recording(t)
	w.addAgent("other")
	owner := w.Owner()
	w.hold()
	lift := w.stallDownloads()
	slow := owner.Say("scribe", "tpyo", withFile("notes.txt", "content"))
	w.awaitRequest("/attachments/")
	owner.Edit(slow, "typo")
	owner.Delete(owner.Say("scribe", "never mind"))
	last := owner.Say(owner.StartThread("scribe", "aside").ID, "last")

	w.awaitReaction(owner.Say("other", "quick"), "✅")
	require.Empty(t, w.Message(slow.ID).Reactions)
	require.Empty(t, w.Message(last.ID).Reactions)

	lift()
	w.awaitReaction(last, "👀", "⏳")
	w.response(owner.Command("scribe", "stop", nil))
	w.awaitReaction(last, "✅")
	require.Equal(t, []string{"quick", "typo", "last"}, w.askedTexts())
}

func TestWhatWasReceivedIsStoredAtShutdown(t *testing.T) {
	w := newRecorder(t)
	first := w.open()
	w.addAgent("other")
	w.stallDownloads()
	w.Owner().Say("scribe", "first", withFile("notes.txt", "content"))
	last := w.Owner().Say("scribe", "second")
	w.awaitReaction(w.Owner().Say("other", "proof of receipt"), "✅")
	first.stop()

	w.start()
	w.awaitReaction(last, "✅")
	require.Equal(t, []string{"proof of receipt", "first", "second"}, w.askedTexts())
	require.Contains(t, w.said("scribe")[0], "Left out: `notes.txt`")
}

func TestDeletedChannels(t *testing.T) {
	w := recording(t)
	w.awaitNotice("DisClaw is here") // or its failure would be reported in the new channel
	w.DeleteChannel("disclaw")
	w.awaitLog("made again")
	w.Owner().Say("disclaw", "hello")
	w.await(func() bool { return len(w.said("disclaw")) == 2 })
	require.Contains(t, w.said("disclaw")[0], "DisClaw is here")
	require.Contains(t, w.said("disclaw")[1], "No agent listens here")

	w.DeleteChannel("scribe")
	w.await(func() bool { return len(w.said("disclaw")) == 3 })
	require.Contains(t, w.said("disclaw")[2], "scribe")
	w.awaitLog("an agent's channel was deleted") // the notice comes first
	agent, err := w.db.AgentNamed(t.Context(), "scribe")
	require.NoError(t, err)
	require.Empty(t, agent.ChannelID)
}

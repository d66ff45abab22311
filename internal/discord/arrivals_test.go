package discord

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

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
		text := "@everyone " + w.Owner().Mention() + strconv.Itoa(i)
		sent, want = append(sent, w.Owner().Say("desk", text)), append(want, w.Owner().Name+" in #desk: "+text)
	}
	for _, message := range sent {
		w.awaitMark(message, "✅")
	}
	require.Equal(t, want, w.said("desk"))
	require.Equal(t, 1, w.Identifies())
}

func TestOnlyPeopleWithAccessAreHeard(t *testing.T) {
	w := newWorld(t, simdiscord.Options{})
	role := w.AddRole("team")
	w.access.Members = []string{role}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("scribe")

	w.Owner().DM("direct")
	otherBot := w.AddBot("other")
	otherBot.SetRoles(role)
	ignored := []simdiscord.Message{
		otherBot.Say("scribe", "bot", simdiscord.ComponentsV2()),
		w.AddWebhook("hook").Say("scribe", "webhook"),
		w.AddMember("stranger").Say("scribe", "stranger"),
		w.Owner().Say("scribe", "pinned", simdiscord.System(6)),
		w.Owner().Say("general", "elsewhere"),
	}
	w.awaitMark(w.AddMember("member", role).Say("scribe", "hello", simdiscord.ReplyTo(ignored[0])), "✅")

	require.Equal(t, []string{"member in #scribe: hello"}, w.said("scribe"))
	for _, message := range ignored {
		require.Empty(t, w.Message(message.ID).Reactions)
	}
}

func TestLongAnswerArrivesWholeThroughFaults(t *testing.T) {
	w := running(t)
	w.addAgent("scribe")
	w.Fail(simdiscord.Fault{Method: "POST", Path: "/messages", Contains: "line", Kind: simdiscord.StoreThenCut})
	w.Fail(simdiscord.Fault{Method: "PUT", Path: "/@me", Kind: simdiscord.GlobalLimit})
	w.awaitMark(w.Owner().Say("scribe", "\n```\n"+strings.Repeat("line\n", 780)+"```"), "✅")

	parts := w.said("scribe")
	require.Len(t, parts, 3)
	require.Equal(t, 780, strings.Count(strings.Join(parts, ""), "line"))
}

func TestMessageThatCannotBeTakenIsMarkedAndTheNextIsServed(t *testing.T) {
	w := newWorld(t, simdiscord.Options{})
	w.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{BeforeMessage: func(_ context.Context, _ store.Agent, m *orchestrator.Message) orchestrator.Verdict {
		if m.Text == "bad" {
			panic("a bug")
		}
		return orchestrator.Verdict{}
	}}}}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("scribe")
	w.awaitMark(w.Owner().Say("scribe", "bad"), "❌")
	w.awaitMark(w.Owner().Say("scribe", "good"), "✅")
}

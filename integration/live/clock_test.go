//go:build integration

package live_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// This test takes a minute of waiting, so it uses that minute for three agents.
func TestAfterAMinute(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sandboxed", "max_run_minutes: 1\naccess: {members: [everyone]}")
	r.NewAgent("asker", "sandboxed")
	r.NewAgent("busy", "sandboxed")
	member := r.Discord.AddMember("member")

	asked := member.Say("asker", simmodel.Orders(simmodel.Call("AskUserQuestion", input{"questions": []input{{
		"question": "Which colour?", "header": "Colour", "multiSelect": false,
		"options": []input{{"label": "Amber", "description": "Warm"}, {"label": "Teal", "description": "Cool"}},
	}}}), simmodel.Say("Teal it is, @everyone.")))
	var question simdiscord.Message
	r.Await("the question", func() bool {
		return slices.ContainsFunc(r.after(asked), func(post simdiscord.Message) bool { question = post; return len(post.Selects) > 0 })
	})
	r.shown("asker", "-# Waiting for an answer")
	first, release := r.hold("busy", "take your time", simmodel.Say("Slowly done."), 6)
	releaseSecond := r.cueHeld("once more", simmodel.Say("Slowly done."), 6)
	second := r.Say("busy", "once more")
	endless, _ := r.hold(agent, "endless", simmodel.Say("On and on, without end."), 10)
	defer time.AfterFunc(30*time.Second, release).Stop()

	require.Equal(t, "❌", r.Outcome(endless))
	ended := r.shown(agent, "reached its limit of 1 minute")
	require.Equal(t, []string{r.owner.ID}, ended.Pinged)
	r.click(ended, "Continue")
	r.shown(agent, "You said: Continue where you left off")

	releaseSecond()
	require.Equal(t, "✅", r.Outcome(first))
	require.Equal(t, "✅", r.Outcome(second), "its wait in the queue did not count")

	response, err := member.Select(question, "Teal").Await(r.Context())
	require.NoError(t, err)
	require.False(t, response.Ephemeral, response.Content)
	require.Equal(t, "✅", r.Outcome(asked), "nor did the wait for a person")
	posts := r.after(asked)
	require.Equal(t, []string{member.ID}, posts[len(posts)-1].Pinged, "the end of a long run notifies whoever asked")
	require.Contains(t, r.Texts("asker"), "Teal it is, @everyone.")
}

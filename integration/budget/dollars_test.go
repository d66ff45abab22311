//go:build integration

package budget_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// dime is ten cents of Sonnet's input, which is counted as a request starts.
var dime = simmodel.Usage{InputTokens: 50_000}

func note(step int) simmodel.Reply {
	return simmodel.Call("Write", harness.File{Path: fmt.Sprintf("/workspace/%d.md", step), Content: "Friday"})
}

func lastPost(f *harness.Fixture, channel string) string {
	posts := f.Discord.BotMessages(channel)
	return posts[len(posts)-1].Content
}

func TestTheDefaultBudgetStopsARunThatNeverEnds(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Script: func(_ context.Context, r simmodel.Request) simmodel.Reply {
		return note(r.Step()).Using(simmodel.Usage{OutputTokens: 4_000_000}) // $40
	}})
	f.StayFarFromMidnight()
	f.Serve()
	f.NewAgent("scout", "sandboxed")

	require.Equal(t, "❌", f.Outcome(f.Say("scout", "take notes")))
	require.Regexp(t, `(?s)^❌ Stopped midway\. The monthly budget of all agents is used up: \$120\.00 of \$100\.00\..*about \$120\.00`, lastPost(f, "scout"))
	require.NotContains(t, strings.Join(f.Texts("scout"), "\n"), "API Error")
	require.Equal(t, "❌", f.Outcome(f.Say("scout", "another")))
	require.Len(t, f.Model.Requests(), 3)
}

func TestARunHasItsCostHoweverItEnds(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{})
	f.StayFarFromMidnight()
	bot := f.Serve()
	f.NewAgent("scout", "sandboxed")
	for i, c := range []struct {
		mark string
		end  func()
	}{
		{"stop", func() { f.Command("scout", "stop", nil) }},
		{"crash", func() { f.KillContainer(f.Containers("scout")[0]) }},
		{"kill", func() { bot.Kill(); f.Serve() }},
	} {
		unfinished := "Thinking before the " + c.mark + ".\n\nAnd"
		message := f.Say("scout", simmodel.Steps(note(i).Using(dime), simmodel.Say(unfinished).Using(dime).ThenHang()))
		f.Await("the unfinished answer", func() bool { return strings.Contains(strings.Join(f.Texts("scout"), ""), "before the "+c.mark) })
		c.end()
		require.NotEqual(t, "✅", f.Outcome(message))
		// The response to /stop may come after the receipt.
		replies := slices.DeleteFunc(f.Discord.BotMessages("scout"), func(post simdiscord.Message) bool { return post.ReplyTo != message.ID })
		require.NotEmpty(t, replies, c.mark)
		require.Contains(t, replies[len(replies)-1].Content, "about $0.20", c.mark)
		require.Regexp(t, fmt.Sprintf(`Today: %d runs? .* \$0\.%d0`, i+1, 2*(i+1)), f.Command("scout", "usage", nil).Content, c.mark)
	}
}

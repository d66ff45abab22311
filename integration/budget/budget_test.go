//go:build integration

// Package budget_test holds the real binary and the real CLI to a budget.
package budget_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestACutStreamsTokensStopTheRunAndItContinuesOnALargerBudget(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	var raised atomic.Bool
	f := harness.NewFixture(t, harness.Options{
		Settings: "daily_budget: {tokens: 5000}",
		Script: func(context.Context, simmodel.Request) simmodel.Reply {
			switch {
			case raised.Load():
				return simmodel.Say("Finished.")
			case requests.Add(1) == 1:
				return simmodel.Call("Write", harness.File{Path: "/workspace/notes.md", Content: "Friday"})
			case requests.Load() == 2:
				return simmodel.Say("Half a thou").Using(simmodel.Usage{InputTokens: 100, CacheReadTokens: 6000}).Cut()
			default: // A retry never ends, so only the budget can end the run.
				return simmodel.Hang()
			}
		},
	})
	f.StayFarFromMidnight()
	bot := f.Serve()
	f.NewAgent("scout", "sandboxed")
	last := func() simdiscord.Message {
		posts := f.Discord.BotMessages("scout")
		return posts[len(posts)-1]
	}

	require.Equal(t, "❌", f.Outcome(f.Say("scout", "take a note")))
	stop := last()
	require.Regexp(t, `Stopped midway\. The daily budget of \*\*scout\*\* is used up: 6,2\d\d of 5,000 tokens\. It resets <t:\d+:f>`, stop.Content)
	require.Equal(t, "Friday", f.ReadFile("scout", "notes.md"))

	require.Equal(t, "❌", f.Outcome(f.Say("scout", "another")))
	require.Contains(t, last().Content, "send your message again")
	require.Regexp(t, `Today: 1 run · .*% cache hits`, f.Command("scout", "usage", nil).Content)

	require.Zero(t, bot.Stop())
	f.SetSettings("daily_budget: {tokens: 5000000}")
	raised.Store(true)
	f.Serve()
	_, err := f.Discord.Owner().Click(stop, "Continue").Await(f.Context())
	require.NoError(t, err)
	resumed, err := f.Model.Await(f.Context(), func(r simmodel.Request) bool { return r.Contains("Continue where you left off") })
	require.NoError(t, err)
	require.True(t, resumed.Contains("take a note"), "the session is kept")
	f.Await("the answer", func() bool {
		texts := f.Texts("scout")
		return texts[len(texts)-1] == "Finished."
	})
}

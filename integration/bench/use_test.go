//go:build bench && linux

package bench_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// reading is how long a person takes over an answer. These measures wait for that, and not for a
// container: whether one is started ahead is what they find out.
const reading = 800 * time.Millisecond

// TestInTurn writes to eight agents, one after the other, with no typing to announce a message.
func TestInTurn(t *testing.T) {
	const agents = 8
	recipe := record(t, "sandboxed")
	b := serve(t, defaultPool, answerAtOnce)
	var bots, clis []contender
	for _, agent := range b.newAgents(agents) {
		clis = append(clis, newCLI(t, recipe, (*session).bare))
		bots = append(bots, func(text string) time.Duration {
			runs, began := b.Count(runEnded), time.Now()
			require.Equal(t, "✅", b.Outcome(b.Say(agent, text)))
			b.AwaitCount(runEnded, runs+1)
			harness.Pause(reading)
			return arrival(t, b.Model, text).Sub(began)
		})
	}
	times := compare(t, agents, agents*max(1, rounds(t)/6), inTurn(bots), inTurn(clis), keptAlive(t, recipe))

	ours, bare, alive := times[0], times[1], times[2]
	result := ours.row("**Eight agents in turn**, no typing, message to model")
	result.ratio = fmt.Sprintf("%.2f × new CLI, %.1f × floor; %d of %d warm", ours.over(bare), ours.over(alive), b.Count(ranWarm), len(ours))
	result.must, result.aim, result.verdict = "0.3 × new CLI", "1.5 × floor", verdict(ours.over(bare) <= 0.3, ours.over(alive) <= 1.5)
	table.add(result, bare.row("In turn: new CLI, no sandbox"), alive.row("In turn: one CLI kept alive (the floor)"))
}

// inTurn gives each message to the next contender, and to each the prompts of a session of its own.
func inTurn(contenders []contender) contender {
	asked := -1
	return func(string) time.Duration {
		asked++
		return contenders[asked%len(contenders)](prompt(asked / len(contenders)))
	}
}

// TestQueued sends a message during a run, and times it from the moment that the run's answer shows.
func TestQueued(t *testing.T) {
	const slowPrompt, slowAnswer, working = "Take your time.", "That took a while.", time.Second
	recipe := record(t, "sandboxed")
	b := serve(t, defaultPool, func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if r.Said() != slowPrompt {
			return answerAtOnce(ctx, r)
		}
		harness.Pause(working)
		return simmodel.Say(slowAnswer)
	})
	b.NewAgent("agent", "sandboxed")
	times := compare(t, 1, max(1, rounds(t)*2/3), func(text string) time.Duration {
		runs, posts, began := b.Count(runEnded), len(b.Discord.BotMessages("agent")), time.Now()
		first := b.Say("agent", slowPrompt)
		_, err := b.Model.Await(b.Context(), func(r simmodel.Request) bool { return r.Time.After(began) })
		require.NoError(t, err)
		queued := b.Say("agent", text)
		require.Equal(t, "✅", b.Outcome(first))
		require.Equal(t, "✅", b.Outcome(queued))
		b.AwaitCount(runEnded, runs+2)
		harness.Pause(reading)
		return arrival(t, b.Model, text).Sub(shownAt(t, b.Discord.BotMessages("agent")[posts:], slowAnswer))
	}, newCLI(t, recipe, (*session).bare))

	ours, bare := times[0], times[1]
	ratio, result := ours.over(bare), ours.row("**Queued** behind another, from that one's answer to the model")
	result.ratio = fmt.Sprintf("%.2f × new CLI", ratio)
	result.must, result.aim, result.verdict = "1.25 × new CLI", "0.3 × new CLI", verdict(ratio <= 1.25, ratio <= 0.3)
	table.add(result, bare.row("Queued: new CLI, no sandbox"))
}

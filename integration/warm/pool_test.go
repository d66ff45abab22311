//go:build integration

package warm_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// The machine needs 3 GB of memory for five.
func TestByDefaultMoreThanFourAgentsInTurnAreWarm(t *testing.T) {
	t.Parallel()
	base := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: "warm_containers: auto\nuser_messages_per_minute: 0"})
	base.StayFarFromMidnight()
	f := &fixture{Fixture: base, bot: base.Serve("DISCLAW_LOG_LEVEL=debug")}
	for round := range 2 {
		for i := range 5 {
			name := fmt.Sprint("agent", i)
			if round == 0 {
				f.NewAgent(name, "sandboxed")
			}
			_, warm := f.ask(name, "hello")
			require.Equal(t, round > 0, warm, "%s in round %d", name, round)
		}
	}
	require.Zero(t, f.bot.Stop())
	require.Empty(t, f.Containers("agent0"))
}

func TestAQueuedMessageRunsInASpare(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, "sandboxed")
	f.Say(agent, simmodel.Steps(simmodel.Hang()))
	queued := f.Say(agent, "the queued message")
	f.bot.AwaitOutput("spare container started")
	require.Len(t, f.Containers(agent), 2)

	f.doAndAwaitLog(func() {
		f.Command(agent, "stop", nil)
		require.Equal(t, "✅", f.Outcome(queued))
	}, "spare container used", startedAhead)
	f.awaitOneContainer(agent)
}

package budget

import (
	"crypto/rand"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/store"
)

// A ledger is a real store with one agent.
type ledger struct {
	*Service
	t       *testing.T
	agentID int64
}

func newLedger(t *testing.T, zone string) ledger {
	location, err := time.LoadLocation(zone)
	require.NoError(t, err)
	db, err := store.Open(t.Context(), simcore.Database(t))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	agent := store.Agent{Name: "scout", State: store.AgentReady}
	require.NoError(t, db.AddAgent(t.Context(), &agent))
	return ledger{&Service{store: db, opts: Options{Location: location}}, t, agent.ID}
}

// run stores a message with a run of 10 tokens, in two steps.
func (l ledger) run(usd float64) {
	message := store.Message{SourceID: rand.Text(), AgentID: l.agentID, State: store.Queued}
	require.NoError(l.t, l.store.AddMessage(l.t.Context(), &message, store.Reply{}, nil))
	run := store.Run{StartedAt: time.Now()}
	require.NoError(l.t, l.store.BeginRun(l.t.Context(), message, &run, "session"))
	run.InputTokens = 1
	require.NoError(l.t, l.store.UpdateRun(l.t.Context(), run))
	run.OutputTokens, run.CacheReadTokens, run.CacheWriteTokens, run.CostUSD = 2, 3, 4, usd
	require.NoError(l.t, l.store.UpdateRun(l.t.Context(), run))
}

func (l ledger) today() Spend {
	spends, err := l.Today(l.t.Context())
	require.NoError(l.t, err)
	return spends[l.agentID]
}

func TestADayLastsFromOneLocalMidnightToTheNext(t *testing.T) {
	for _, day := range []struct {
		zone, start string
		length      time.Duration
	}{
		{"Asia/Kathmandu", "2024-05-01T00:00:00+05:45", 24 * time.Hour},
		{"Europe/Berlin", "2024-10-27T00:00:00+02:00", 25 * time.Hour},
		{"America/Santiago", "2024-09-08T01:00:00-03:00", 23 * time.Hour},
	} {
		t.Run(day.zone, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, err := time.Parse(time.RFC3339, day.start)
				require.NoError(t, err)
				time.Sleep(time.Until(start) - time.Microsecond)
				l := newLedger(t, day.zone)
				l.run(5)
				time.Sleep(time.Microsecond)
				l.run(0.25)
				time.Sleep(day.length - time.Microsecond)
				l.run(0.5)
				require.Equal(t, Spend{Runs: 2, Tokens: 20, USD: 0.75}, l.today())
				time.Sleep(time.Microsecond)
				require.Zero(t, l.today())
			})
		})
	}
}

func TestACostlyRunCountsWholeAndSpendingOutlastsItsAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLedger(t, "UTC")
		for _, usd := range []float64{1, 0, 0, 0, 2500} {
			l.run(usd)
		}
		require.Equal(t, Spend{Runs: 5, Tokens: 50, USD: 2501}, l.today())

		require.NoError(t, l.store.DeleteAgent(t.Context(), l.agentID))
		sums, err := l.store.Spending(t.Context(), time.Now(), time.Now().Add(time.Hour))
		require.NoError(t, err)
		usage := store.Usage{InputTokens: 5, OutputTokens: 10, CacheReadTokens: 15, CacheWriteTokens: 20, CostUSD: 2501}
		require.Equal(t, []store.Spending{{Runs: 5, Usage: usage}}, sums)
	})
}

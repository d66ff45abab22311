package budget_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestRetriesAreNotChargedAsRuns(t *testing.T) {
	for name, opts := range map[string]budget.Options{"daily": {Daily: store.Budget{Runs: 2}}, "monthly": {Monthly: store.Budget{Runs: 2}}} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, opts, func(t *testing.T, f *fixture) {
				for range 2 { // The second takes the budget's last run, and is retried all the same.
					f.outages = 3
					id := f.say("one", "hello")
					f.restart()
					simcore.Pass(time.Minute)
					require.Equal(t, store.ReactionDone, f.chat.ReactionOn(id))
				}
				require.Equal(t, store.ReactionFailed, f.ask("one", "a third"))
				require.Contains(t, f.chat.Texts("❌")[0], "2 of 2 runs")
			})
		})
	}
}

func TestARetryStillKeepsToTheBudgetOfDollars(t *testing.T) {
	withFixture(t, budget.Options{Daily: store.Budget{USD: 1}}, func(t *testing.T, f *fixture) {
		f.outages = 1
		f.say("one", "$1")
		simcore.Pass(time.Minute)
		require.Contains(t, f.chat.Texts("❌")[0], "$1.00 of $1.00")
	})
}

func TestAMessageThatCannotBeStoredCountsOnceTowardsTheRate(t *testing.T) {
	withFixture(t, budget.Options{MessagesPerMinute: 3}, func(t *testing.T, f *fixture) {
		db, err := sql.Open("sqlite", f.path)
		require.NoError(t, err)
		defer db.Close()
		_, err = db.ExecContext(t.Context(), "CREATE TRIGGER broken BEFORE INSERT ON messages BEGIN SELECT RAISE(FAIL, 'no room'); END")
		require.NoError(t, err)
		sentAt, ids := time.Now(), []string{"first", "second", "third", "too many"}
		submit := func(id string) error {
			return f.Submit(t.Context(), orchestrator.Message{SourceID: id, Agent: "one", ChannelID: "one", From: owner, Text: id, SentAt: sentAt})
		}
		for range 7 {
			for _, id := range ids {
				require.ErrorContains(t, submit(id), "no room")
			}
			simcore.Pass(5 * time.Second)
		}
		_, err = db.ExecContext(t.Context(), "DROP TRIGGER broken")
		require.NoError(t, err)
		for _, id := range ids {
			require.NoError(t, submit(id))
		}
		simcore.Pass(time.Second)
		require.Len(t, f.chat.Texts("done"), 3)
		require.Equal(t, store.ReactionThrottled, f.chat.ReactionOn("too many"))
		require.Len(t, f.chat.Texts("🛑"), 1, "the explanation is not lost with the failed tries")
	})
}

func TestASteerThatIsQueuedCountsOnceTowardsTheRate(t *testing.T) {
	withFixture(t, budget.Options{MessagesPerMinute: 2}, func(t *testing.T, f *fixture) {
		f.submit(orchestrator.Message{Agent: "one", Kind: store.Command, Text: "/compact 10s"}) // which takes no addition
		steered, err := f.Steer(t.Context(), orchestrator.Message{SourceID: "late", Origin: store.FromCommand, Agent: "one", ChannelID: "one", From: owner, Text: "and this"})
		require.NoError(t, err)
		require.False(t, steered)
		simcore.Pass(time.Minute)
		require.Len(t, f.chat.Texts("done"), 2)
	})
}

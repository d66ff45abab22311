package schedule_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// startOn replaces the installation, and returns how often the old one has run.
func (f *fixture) startOn(db *store.Store) int {
	f.stop()
	ran := len(f.ran())
	f.db = db
	f.start()
	simcore.Pass(time.Second)
	return ran
}

// newestButton returns the action of the latest button with a label.
func (f *fixture) newestButton(label string) (action string) {
	for _, post := range f.chat.Posts("") {
		for _, button := range post.Buttons {
			if button.Label == label {
				action = button.Action
			}
		}
	}
	require.NotEmpty(f.t, action, label)
	return action
}

func TestAOneTimeScheduleThatCameDueBeforeARestoreIsOffered(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		f.add(schedule.Request{When: "in 1h", Prompt: "pay the bill"})
		f.add(schedule.Request{When: "in 3h", Prompt: "later"})
		restored := simcore.Restored(t, f.db)
		simcore.Pass(2 * time.Hour)
		require.Equal(t, 1, f.startOn(restored))
		f.downFor(2 * time.Hour)
		simcore.Pass(time.Minute)
		require.Len(t, f.posted("pay the bill"), 1)
		require.Len(t, f.posted("later"), 1, "what comes due after the restore runs unasked")

		_, err := f.orch.Press(t.Context(), member, f.newestButton("Run them"), nil)
		require.NoError(t, err)
		simcore.Pass(2 * time.Minute)
		require.Len(t, f.posted("pay the bill"), 2)
		require.Empty(t, f.schedules())
	})
}

func TestAnUnansweredOfferHoldsNoLaterFiringBack(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		f.add(schedule.Request{When: "0 * * * *", Prompt: "hourly"})
		restored := simcore.Restored(t, f.db)
		simcore.Pass(90 * time.Minute)
		f.startOn(restored)
		f.newestButton("Run them")
		simcore.Pass(time.Hour)
		require.Equal(t, []string{"Jan 4 13:00 CST", "Jan 4 14:00 CST"}, f.times())
	})
}

func TestAContinueFromAfterTheBackupIsStale(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		interrupt := func() (action string) {
			f.add(schedule.Request{When: "in 1h", Prompt: "2h"})
			simcore.Pass(90 * time.Minute)
			f.downFor(time.Minute)
			simcore.Pass(time.Minute)
			return f.newestButton("Continue")
		}
		restored := simcore.Restored(t, f.db)
		old := interrupt()
		f.startOn(restored)
		current := interrupt()

		_, err := f.orch.Press(t.Context(), member, old, nil)
		require.ErrorIs(t, err, orchestrator.ErrStale)
		_, err = f.orch.Press(t.Context(), member, current, nil)
		require.NoError(t, err)
	})
}

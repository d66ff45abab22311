package watch_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
)

func TestAChangeFromBeforeARestoreIsOfferedAndALaterOneFires(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.watch("*.md", "look")
		f.write("before.md")
		restored := simcore.Restored(t, f.db)
		require.Equal(t, []string{`added "before.md"`}, f.fired(soon))

		f.db = restored
		f.restart()
		require.Empty(t, f.fired(soon))
		offered, err := f.db.Offered(t.Context(), "one")
		require.NoError(t, err)
		require.Len(t, offered, 1)
		require.Contains(t, offered[0].Text, `added "before.md"`)

		f.write("after.md")
		require.Equal(t, []string{`added "after.md"`}, f.fired(soon), "although nobody has answered the offer")
	})
}

func TestARestoredWatchThatMissedNothingFiresUnasked(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.watch("*.md", "look")
		f.db = simcore.Restored(t, f.db)
		simcore.Pass(soon)
		f.restart()
		require.Empty(t, f.fired(soon))
		f.write("after.md")
		require.Equal(t, []string{`added "after.md"`}, f.fired(soon))
	})
}

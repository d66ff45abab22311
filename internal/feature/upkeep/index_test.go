package upkeep_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/fulltext"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/store"
)

func TestAMessageIsIndexedLaterAndNotAsItRuns(t *testing.T) {
	withFixture(t, config.Retention{}, func(t *testing.T, f *fixture) {
		found := func() []store.Excerpt {
			excerpts, err := f.db.Search(t.Context(), fulltext.Parse("hello"), 0, store.Page{Size: 5})
			require.NoError(t, err)
			return excerpts
		}
		f.say("Hello")
		require.Empty(t, found())
		simcore.Pass(time.Minute)
		require.Len(t, found(), 1)
	})
}

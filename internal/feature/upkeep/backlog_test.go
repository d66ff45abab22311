package upkeep

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestABacklogClearsInOnePassThatMostlyLeavesTheStoreFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const backlog = 10_001
		left, began, busy := backlog, time.Now(), time.Duration(0)
		total, err := inBatches(func(_ context.Context, _ time.Time, limit int) (int, error) {
			removed := min(left, limit)
			time.Sleep(time.Millisecond)
			left, busy = left-removed, busy+time.Millisecond
			return removed, nil
		}, messageBatch)(t.Context(), began)
		require.NoError(t, err)
		require.Equal(t, backlog, total)
		require.Greater(t, time.Since(began), pauseFactor*busy)
	})
}

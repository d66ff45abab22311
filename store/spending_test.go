package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSpendingFromBeforeAnUpgradeStillAddsUp(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "disclaw.db")
	load(t, "testdata/schema-0011.sql", path)
	s := open(t, path)
	spent := func() float64 {
		sum, err := s.SpendingOf(ctx, 1, time.Unix(0, 0), time.Now().AddDate(100, 0, 0))
		require.NoError(t, err)
		return sum.CostUSD
	}
	require.InDelta(t, 0.25, spent(), 1e-9)

	runs, err := s.Runs(ctx, 1)
	require.NoError(t, err)
	runs[0].CostUSD += 2000
	require.NoError(t, s.UpdateRun(ctx, runs[0]))
	require.InDelta(t, 2000.25, spent(), 1e-9)
}

func TestTheTotalSpendingIsThatOfAllAgents(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "disclaw.db")
	load(t, "testdata/schema-0011.sql", path)
	s := open(t, path)
	check := func(after string) {
		from, until := time.Unix(0, 0), time.Now().AddDate(100, 0, 0)
		sums, err := s.Spending(ctx, from, until)
		require.NoError(t, err)
		var want Spending
		for _, sum := range sums {
			want.Runs, want.Usage = want.Runs+sum.Runs, want.Plus(sum.Usage)
		}
		total, err := s.TotalSpending(ctx, from, until)
		require.NoError(t, err)
		require.Positive(t, total.CostUSD, after)
		require.Equal(t, want, total, after)
	}
	check("an upgrade")

	runs, err := s.Runs(ctx, 1)
	require.NoError(t, err)
	for _, n := range []int64{8, -2} {
		runs[0].Usage = runs[0].Plus(Usage{InputTokens: n, OutputTokens: 2 * n, CacheReadTokens: 3 * n, CacheWriteTokens: 4 * n, CostUSD: float64(n)})
		require.NoError(t, s.UpdateRun(ctx, runs[0]))
		check("a request")
	}

	require.NoError(t, s.exec(ctx, "UPDATE spending SET agent_id = NULL"))
	check("an agent's deletion")
}

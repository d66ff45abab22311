package store

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCompiledQueriesSeeChangesAndDoNotHoldTheFile(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	for i := range 2 * maxCompiled {
		key := fmt.Sprint("key-", i)
		for _, value := range []string{"old", "new"} {
			require.NoError(t, s.SetFact(t.Context(), key, value))
			got, err := s.Fact(t.Context(), key)
			require.NoError(t, err)
			require.Equal(t, value, got)
		}
	}
	require.NoError(t, s.Close())
	require.NoFileExists(t, path+"-wal", "SQLite removes it when the last connection has really closed")
}

func TestAParameterHasTheValueThatBunWouldWrite(t *testing.T) {
	s := open(t, newPath(t))
	at := time.Date(2026, 3, 4, 5, 6, 7, 123_456_789, time.FixedZone("east", 3600))
	for _, value := range []any{
		int64(0), int64(math.MinInt64), Tree(-3), 0.25, math.Inf(1), "", "it's ?0", "12", "é", "bad \xff", at, at.Truncate(time.Second), time.Time{}, Queued,
	} {
		var want string
		require.NoError(t, s.db.NewRaw("SELECT quote(?)", value).Scan(t.Context(), &want))
		got, err := one[string](t.Context(), s.db, "SELECT quote(?1)", "unused", value)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestStatementsThatDifferInTheirValuesAreCompiledOnce(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	compiledAfter := func(id int64) (texts []string) {
		_, err := s.NextToReactTo(ctx, fmt.Sprint(id))
		require.ErrorIs(t, err, ErrNotFound)
		_, err = s.SpendingOf(ctx, id, time.Unix(id, 0), time.Now())
		require.NoError(t, err)
		require.NoError(t, s.UpdateRun(ctx, Run{ID: id, Usage: Usage{InputTokens: id, CostUSD: float64(id)}}))
		conn, err := s.db.Conn(ctx)
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, conn.Raw(func(conn any) error { texts = conn.(cachingConn).compiled.Keys(); return nil }))
		return texts
	}
	first := compiledAfter(1)
	for _, part := range []string{"shown_mark", "FROM spending", "UPDATE runs"} {
		require.Contains(t, strings.Join(first, "\n"), part)
	}
	require.Equal(t, first, compiledAfter(2))
}

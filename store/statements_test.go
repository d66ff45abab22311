package store

import (
	"fmt"
	"testing"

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

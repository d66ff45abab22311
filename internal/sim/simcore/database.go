package simcore

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/store"
)

// emptyDatabase is made once, since under the race detector migrating takes longer than most tests.
var emptyDatabase = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "disclaw-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "disclaw.db")
	db, err := store.Open(context.Background(), path)
	if err != nil {
		return nil, err
	}
	if err := db.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

// Database returns the path of a new, empty database.
func Database(t testing.TB) string {
	t.Helper()
	data, err := emptyDatabase()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "disclaw.db")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

package simcore

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/store"
)

// Restored backs a store up as it is now, and returns the store that a restore makes of that.
func Restored(t *testing.T, db *store.Store) *store.Store {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "disclaw.db")
	name, _, err := store.Snapshot(ctx, db.Path())
	require.NoError(t, err)
	snapshot, err := os.Open(name)
	require.NoError(t, err)
	defer snapshot.Close()
	restoration, err := store.BeginRestore(ctx, path)
	require.NoError(t, err)
	_, err = restoration.Stage(ctx, snapshot)
	require.NoError(t, err)
	require.NoError(t, restoration.Commit())
	require.NoError(t, restoration.Close())

	restored, err := store.Open(ctx, path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, restored.Close()) })
	return restored
}

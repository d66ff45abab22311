package store

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/disk"
)

// copyFiles stands for a kill: it takes a database's files as they are while it is open.
func copyFiles(t *testing.T, from, to string, suffixes ...string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(to), 0o700))
	for _, suffix := range suffixes {
		data, err := os.ReadFile(from + suffix)
		require.NoError(t, err)
		require.NotEmpty(t, data, suffix)
		require.NoError(t, os.WriteFile(to+suffix, data, 0o600))
	}
}

func TestASharedFolderGetsARollbackJournalAndKeepsWhatTheLogHeld(t *testing.T) {
	t.Cleanup(func() { isLocal = disk.IsLocal })
	isLocal = func(string) bool { return true }
	local, ctx := open(t, newPath(t)), t.Context()
	require.Equal(t, []string{"wal"}, column(t, local.db, "PRAGMA journal_mode"))
	agent := Agent{Name: "scout", State: AgentReady}
	require.NoError(t, local.AddAgent(ctx, &agent))
	path := newPath(t)
	copyFiles(t, local.path, path, "", "-wal")
	require.NoError(t, os.Mkdir(path+"-shm", 0o700), "which makes any use of shared memory fail")

	isLocal = func(string) bool { return false }
	shared := open(t, path)
	require.Equal(t, []string{"truncate"}, column(t, shared.db, "PRAGMA journal_mode"))
	require.NoFileExists(t, path+"-wal")
	_, agents, err := Snapshot(ctx, path)
	require.NoError(t, err)
	require.Equal(t, []Activity{{ID: agent.ID, Name: "scout"}}, agents)

	tx, err := shared.db.BeginTx(ctx, nil)
	require.NoError(t, err)
	_, err = tx.ExecContext(ctx, "PRAGMA cache_size = 1; UPDATE agents SET name = 'half', role = hex(randomblob(200000))")
	require.NoError(t, err)
	killed := newPath(t)
	copyFiles(t, path, killed, "", "-journal")
	require.NoError(t, tx.Rollback())
	names, err := AgentsAt(ctx, killed)
	require.NoError(t, err)
	require.Equal(t, []string{"scout"}, names, "a backup after a crash sees what was committed")

	require.NoError(t, shared.EraseAgent(ctx, agent))
	require.NoError(t, shared.Scrub(ctx))
}

func TestOnlyTheUnsyncedChangeGoesWithoutASyncAndOnlyInALog(t *testing.T) {
	t.Cleanup(func() { isLocal = disk.IsLocal })
	const normal, full = "1", "2"
	for local, want := range map[bool]string{true: normal, false: full} {
		isLocal = func(string) bool { return local }
		s, ctx := open(t, newPath(t)), t.Context()
		require.NoError(t, s.execUnsynced(ctx, "INSERT INTO facts SELECT ?, synchronous FROM pragma_synchronous", "level"))
		require.Equal(t, []string{want}, column(t, s.db, "SELECT value FROM facts WHERE key = 'level'"))
		require.Equal(t, []string{full}, column(t, s.db, "PRAGMA synchronous"))
		require.Error(t, s.execUnsynced(ctx, "INSERT INTO nowhere VALUES (1)"))
		require.Equal(t, []string{full}, column(t, s.db, "PRAGMA synchronous"), "after a failure")
	}
}

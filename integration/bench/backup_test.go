//go:build bench && linux

package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/operator/backup"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/store"
)

func TestBackup(t *testing.T) {
	measureGrowth(t, backUpAndRestore, "Back up", "Restore", "Restore one agent")
}

// backUpAndRestore takes one sample of each measure.
func backUpAndRestore(t *testing.T, files int, into []costs) {
	ctx, db, file := t.Context(), simcore.Store(t), filepath.Join(t.TempDir(), "backup.tar.gz")
	require.NoError(t, db.AddAgent(ctx, &store.Agent{Name: "scout", State: store.AgentReady}))
	pathOf := func(in backup.Installation, i int) string {
		return filepath.Join(in.Workspaces, "scout", fmt.Sprint(i/100), fmt.Sprint(i))
	}
	old := backup.Installation{Home: filepath.Dir(db.Path()), Settings: t.TempDir(), Workspaces: t.TempDir()}
	for i := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(pathOf(old, i)), 0o755))
		require.NoError(t, os.WriteFile(pathOf(old, i), fmt.Append(nil, "file ", i), 0o644))
	}
	into[0].measure(t, func() {
		report, err := backup.Create(ctx, old, file, backup.Options{Progress: func(sentence string) { t.Log(sentence) }})
		require.NoError(t, err)
		require.Zero(t, report.Missed)
	})

	whole := backup.Installation{Home: t.TempDir(), Settings: t.TempDir(), Workspaces: t.TempDir()}
	into[1].measure(t, func() {
		_, err := backup.Restore(ctx, whole, file)
		require.NoError(t, err)
	})
	require.FileExists(t, pathOf(whole, files-1))

	other := backup.Installation{Home: filepath.Dir(simcore.Database(t)), Settings: t.TempDir(), Workspaces: t.TempDir()}
	into[2].measure(t, func() {
		_, err := backup.RestoreAgent(ctx, other, file, "scout")
		require.NoError(t, err)
	})
	require.FileExists(t, pathOf(other, files-1))
}

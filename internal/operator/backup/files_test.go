//go:build unix

package backup

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestModesComeBack(t *testing.T) {
	old, _ := running(t)
	moved := newInstallation(t)
	modes := map[string]fs.FileMode{
		"shared/notes": 0o664, "shared": fs.ModeDir | fs.ModeSetgid | 0o775, "shared/plain": fs.ModeDir | 0o755,
		"tmp/any": 0o666, "tmp": fs.ModeDir | fs.ModeSticky | 0o777, "locked/file": 0o444, "locked": fs.ModeDir | 0o555,
	}
	for _, name := range []string{"shared/notes", "shared/plain/file", "tmp/any", "locked/file"} {
		write(t, old.Workspaces, "alpha/"+name, "text")
	}
	for name, mode := range modes {
		require.NoError(t, os.Chmod(filepath.Join(old.Workspaces, "alpha", name), mode))
	}
	file, _ := backUp(t, old)
	_, err := Restore(t.Context(), moved, file)
	require.NoError(t, err)
	for name, mode := range modes {
		info, err := os.Stat(filepath.Join(moved.Workspaces, "alpha", name))
		require.NoError(t, err)
		require.Equal(t, mode, info.Mode(), name)
	}
	for _, in := range []Installation{old, moved} { // so that the test's folders can be removed
		require.NoError(t, os.Chmod(filepath.Join(in.Workspaces, "alpha/locked"), 0o755))
	}
}

func TestASparseFileStaysSparse(t *testing.T) {
	const size = 32 << 20
	old, _ := running(t)
	sparse, err := os.Create(filepath.Join(old.Workspaces, "alpha/disk.img"))
	require.NoError(t, err)
	for _, at := range []int64{blockSize - 2, 3 * blockSize, 64*blockSize - 2, size / 2} {
		_, err := sparse.WriteAt([]byte("data"), at)
		require.NoError(t, err)
	}
	require.NoError(t, sparse.Truncate(size))
	require.NoError(t, sparse.Close())
	write(t, old.Workspaces, "alpha/zeros", strings.Repeat("\x00", blockSize+1))

	file, _ := backUp(t, old)
	moved := newInstallation(t)
	_, err = Restore(t.Context(), moved, file)
	require.NoError(t, err)
	want, got := contents(t, old.Workspaces), contents(t, moved.Workspaces)
	for name := range want {
		require.Zero(t, strings.Compare(want[name], got[name]), name)
	}
	used := func(in Installation) int64 {
		info, err := os.Stat(filepath.Join(in.Workspaces, "alpha/disk.img"))
		require.NoError(t, err)
		return info.Sys().(*syscall.Stat_t).Blocks
	}
	require.LessOrEqual(t, used(moved), 2*used(old))

	archive, err := os.Open(file)
	require.NoError(t, err)
	defer archive.Close()
	needed, err := measure(t.Context(), archive)
	require.NoError(t, err)
	require.Less(t, needed["workspaces/alpha"], int64(1<<20), "holes need no free space")
}

func TestABackupRemovesTheDraftsOfKilledOnes(t *testing.T) {
	in, _ := running(t)
	folder, longAgo := t.TempDir(), time.Now().Add(-2*maxDraftAge)
	isKept := map[string]bool{"b.unfinished-ABCDEFGH": false, "old.unfinished-ABCDEFGH": false, "other.unfinished-ABCDEFGH": true, "old.unfinished-notes": true}
	for name := range isKept {
		if write(t, folder, name, ""); strings.HasPrefix(name, "old") {
			require.NoError(t, os.Chtimes(filepath.Join(folder, name), longAgo, longAgo))
		}
	}
	_, err := Create(t.Context(), in, filepath.Join(folder, "b"), options(t))
	require.NoError(t, err)
	left := contents(t, folder)
	for name, want := range isKept {
		_, found := left[name]
		require.Equal(t, want, found, name)
	}
}

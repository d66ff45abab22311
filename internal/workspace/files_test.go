//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/store"
)

func TestFilesAreReadAndWrittenThroughNoLinkOrPipe(t *testing.T) {
	root, profile := setUp(t)
	owner := os.Geteuid()
	if owner == 0 {
		owner = 1000
		require.NoError(t, os.Chown(root.path, owner, owner))
	}
	require.NoError(t, root.Create(store.Agent{Name: "notes"}, profile))
	dir := filepath.Join(root.path, "notes")
	require.NoError(t, os.Mkdir(filepath.Join(dir, "docs"), 0o755))
	require.NoError(t, root.WriteFile("notes", "docs/a", []byte("four")))
	require.NoError(t, root.WriteFile("notes", "big", []byte("fiver")))
	require.NoError(t, os.Symlink("docs/a", filepath.Join(dir, "link")))
	require.NoError(t, os.Symlink("docs", filepath.Join(dir, "linked")))
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))

	for name, want := range map[string]error{
		"link": ErrLink, "linked/a": ErrLink, "pipe": ErrNotFile, "docs": ErrNotFile, "": ErrNotFile,
		"../notes/docs/a": ErrOutside, "/docs/a": ErrOutside, "big": ErrTooLarge, "gone/a": fs.ErrNotExist,
	} {
		_, err := root.ReadFile("notes", name, 4)
		require.ErrorIs(t, err, want, name)
		assert.NotContains(t, err.Error(), root.path)
	}
	for name, want := range map[string]error{"linked/a": ErrLink, "docs": ErrNotFile, "../a": ErrOutside} {
		require.ErrorIs(t, root.WriteFile("notes", name, nil), want, name)
	}

	require.NoError(t, root.WriteFile("notes", "link", []byte("new")))
	require.NoError(t, root.WriteFile("notes", "pipe", []byte("new")))
	for name, want := range map[string]string{"./docs/a": "four", "link": "new", "pipe": "new"} {
		data, err := root.ReadFile("notes", name, 4)
		require.NoError(t, err)
		assert.Equal(t, want, string(data))
		info, err := os.Lstat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid)
	}
}

//go:build unix

package disk

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyWhatWasSeenIsOpened(t *testing.T) {
	for kind, open := range map[string]func(*os.Root, string, fs.FileInfo) (io.Closer, error){
		"file":   func(r *os.Root, name string, seen fs.FileInfo) (io.Closer, error) { return OpenFile(r, name, seen) },
		"folder": func(r *os.Root, name string, seen fs.FileInfo) (io.Closer, error) { return OpenFolder(r, name, seen) },
	} {
		t.Run(kind, func(t *testing.T) {
			root, err := os.OpenRoot(t.TempDir())
			require.NoError(t, err)
			defer root.Close()
			for _, prefix := range []string{"", "other-"} {
				require.NoError(t, root.WriteFile(prefix+"file", nil, 0o600))
				require.NoError(t, root.Mkdir(prefix+"folder", 0o700))
			}
			seen, err := root.Lstat(kind)
			require.NoError(t, err)
			opened, err := open(root, kind, seen)
			require.NoError(t, err)
			require.NoError(t, opened.Close())

			require.NoError(t, root.Rename(kind, "moved"))
			require.NoError(t, root.Symlink("other-"+kind, kind))
			_, err = open(root, kind, seen)
			require.ErrorIs(t, err, ErrSwapped)

			require.NoError(t, root.Remove(kind))
			require.NoError(t, syscall.Mkfifo(filepath.Join(root.Name(), kind), 0o600))
			_, err = open(root, kind, seen)
			require.Error(t, err)
		})
	}
}

package disk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestATempFolderGoesWithItsProcess(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{"demo-killed", "other"} {
		require.NoError(t, os.Mkdir(filepath.Join(parent, name), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(parent, name, ".lock"), nil, 0o600))
	}
	first, removeFirst, err := TempFolder(parent, "demo-")
	require.NoError(t, err)
	_, removeSecond, err := TempFolder(parent, "demo-")
	require.NoError(t, err)
	require.DirExists(t, first, "it is in use")

	removeFirst()
	removeSecond()
	left, err := os.ReadDir(parent)
	require.NoError(t, err)
	require.Len(t, left, 1)
	require.Equal(t, "other", left[0].Name())
}

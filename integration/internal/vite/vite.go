// Package vite provides a small React project with its packages installed.
package vite

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// StartPreview is the model's call that starts the project's dev server.
func StartPreview() simmodel.Reply {
	return simmodel.Call("mcp__disclaw__start_preview", struct {
		Command string `json:"command"`
		Port    int    `json:"port"`
	}{"npm run dev", 5173})
}

// Copy puts the project in a folder. Its packages are those that scripts/need.sh fetched, so no test asks a registry.
func Copy(t testing.TB, folder string) {
	t.Helper()
	packages := harness.Tool(t, "vite", "node_modules")
	require.NoError(t, os.CopyFS(folder, os.DirFS(filepath.Join(harness.Checkout(), "integration", "internal", "vite", "testdata"))))
	require.NoError(t, os.CopyFS(filepath.Join(folder, "node_modules"), os.DirFS(packages)))
	if os.Geteuid() == 0 {
		// Containers then run as this user, and Vite writes among its packages.
		require.NoError(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			return cmp.Or(err, os.Lchown(path, 1000, 1000))
		}))
	}
}

// Package vite provides a small React project with its packages installed, as `npm create vite` would leave it.
package vite

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

// Port is where `npm run dev` listens.
const Port = 5173

// Copy puts the project in a folder. Its packages are those that scripts/need.sh fetched, so no test asks a registry.
func Copy(t testing.TB, folder string) {
	t.Helper()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	packages := filepath.Join(cmp.Or(os.Getenv("DISCLAW_TOOLS"), filepath.Join(cache, "disclaw", "tools")), "vite", "node_modules")
	require.DirExists(t, packages, "run scripts/need.sh vite")
	require.NoError(t, os.CopyFS(folder, os.DirFS(filepath.Join(harness.Checkout(), "integration", "internal", "vite", "testdata"))))
	require.NoError(t, os.CopyFS(filepath.Join(folder, "node_modules"), os.DirFS(packages)))
}

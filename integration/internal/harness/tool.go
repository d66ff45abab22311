package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Tool returns the path of a file or folder that `scripts/need.sh name` has fetched.
func Tool(t testing.TB, name, file string) string {
	t.Helper()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	path := filepath.Join(cmp.Or(os.Getenv("DISCLAW_TOOLS"), filepath.Join(cache, "disclaw", "tools")), name, file)
	_, err := os.Stat(path)
	require.NoError(t, err, "run scripts/need.sh %s", name)
	return path
}

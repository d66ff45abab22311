//go:build slow

package slow_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

func TestAnInstalledBinaryDoesTheDemoInAnEmptyFolder(t *testing.T) {
	source, bin, empty := t.TempDir(), t.TempDir(), t.TempDir()
	copyCheckout(t, source)
	run(t, source, append(os.Environ(), "GOBIN="+bin), "go", "install", "-buildvcs=false", "./cmd/disclaw")
	require.NoError(t, os.RemoveAll(source))

	harness.RequireTour(t, run(t, empty, harness.CleanEnv(t.TempDir()), filepath.Join(bin, "disclaw"), "demo"))
	left, err := os.ReadDir(empty)
	require.NoError(t, err)
	require.Empty(t, left)
}

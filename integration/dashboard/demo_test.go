//go:build slow

package dashboard_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

func TestTheDemoLeavesTheDashboardOpenUntilItIsEnded(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{})
	demo := f.Launch([]string{"demo", "--dashboard"}, "DISCLAW_LISTEN=127.0.0.1:0")
	demo.AwaitOutput("#login=")
	harness.RequireDemoOutput(t, demo.Output())
	b := openBrowser(t, demo.Output())
	b.see(".question", "Who is the announcement for?")
	b.click(".question button", "Allow once")
	b.click("[aria-label=Finished] .row", "Make a clean build")
	b.click(".changed-files a", "build/cart.py")
	b.see(".diff-row", "round(price * 100)")

	b.expectError("503.*/healthz|ERR_CONNECTION|ERR_INCOMPLETE|ERR_EMPTY")
	began := time.Now()
	require.Zero(t, demo.Stop())
	require.Less(t, time.Since(began), 20*time.Second, "the open question does not get its 30 seconds of grace")
	require.NotContains(t, demo.Output(), `"level":"ERROR"`)
	left, err := os.ReadDir(f.Workspaces)
	require.NoError(t, err)
	require.Empty(t, left)
}

//go:build integration

package backup_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

// maxWait allows for the first build of the developer's image.
const maxWait, poll = 10 * time.Minute, 20 * time.Millisecond

func TestAWritingAgentIsBackedUpAsOfOneMoment(t *testing.T) {
	const agent, pages = "scribe", 20
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: "warm_containers: 2"})
	old := f.Serve()
	f.NewAgent(agent, "developer")
	writing := f.Begin(agent, harness.Shell(`until [ -e enough ]; do n=$((n+1)); for p in $(seq 20); do echo $n > page$p; done; sleep 0.01; done`))
	require.Eventually(t, func() bool { _, err := os.Stat(f.Path(agent, "page20")); return err == nil }, maxWait, poll)

	folder := t.TempDir()
	file := filepath.Join(folder, "backup.tar.gz")
	killed := f.Launch([]string{"backup", file})
	killed.AwaitOutput("scribe is at work")
	killed.Kill()
	require.Eventually(t, func() bool { left, _ := os.ReadDir(folder); return len(left) == 0 }, maxWait, poll, "the bot clears up")

	backup := f.Launch([]string{"backup", file})
	backup.AwaitOutput("scribe is at work")
	f.WriteFile(f.Path(agent, "enough"), "")
	writing.End("✅")
	require.Zero(t, backup.Wait(), backup.Output())
	f.Ask(agent, "It goes on after the backup.")
	old.Stop()

	last := f.ReadFile(agent, "page1")
	f.Move()
	restore := f.Launch([]string{"restore", file})
	require.Zero(t, restore.Wait(), restore.Output())
	for page := 1; page <= pages; page++ {
		require.Equal(t, last, f.ReadFile(agent, "page"+strconv.Itoa(page)))
	}
	f.Serve()
	f.Command(agent, "undo", nil)
	f.Await("the turn to be undone", func() bool { return strings.Contains(strings.Join(f.Texts(agent), "\n"), "Removed") })
	require.NoFileExists(t, f.Path(agent, "page1"))
}

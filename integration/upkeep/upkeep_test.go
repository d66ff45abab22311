//go:build integration

// Package upkeep_test holds the real binary to a disk, a workspace's limit and its retention.
package upkeep_test

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/sandbox/docker"
)

func shell(command string) string {
	return simmodel.Steps(simmodel.Call("Bash", map[string]string{"command": command}))
}

func TestAnOvergrownWorkspaceIsCleanedUpAndItsSessionOutlastsAYear(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true})
	f.WriteFile(filepath.Join(f.Dir, "profiles.d/small/profile.yaml"), "extends: ops\nimage: {base: minimal}\nlimits: {workspace_mb: 10}")
	bot := f.Serve()
	f.NewAgent("scout", "small")

	// The file gets its size in one step, or it could be measured half written.
	require.Equal(t, "❌", f.Outcome(f.Say("scout", shell("fallocate -l 12M big; tail -f big > /dev/null"))))
	require.Contains(t, strings.Join(f.Texts("scout"), "\n"), "the workspace held 13 MB, over its limit of 10 MB")
	f.Command("scout", "new", nil)
	tidying := f.Begin("scout", "tidy up "+shell("rm big"))
	f.Discord.Owner().Click(tidying.Question("`big`"), "Allow once") // No checkpoint holds a file of that size.
	tidying.End("✅")
	require.NoFileExists(t, f.Path("scout", "big"))
	require.Zero(t, bot.Stop())

	transcripts := func() []string {
		found, err := filepath.Glob(f.Path("scout", ".disclaw/home/.claude/projects/*/*.jsonl"))
		require.NoError(t, err)
		return found
	}
	require.Len(t, transcripts(), 2)
	lastYear := time.Now().AddDate(-1, 0, 0)
	require.NoError(t, filepath.WalkDir(f.Path("scout", ".disclaw"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		return os.Chtimes(path, lastYear, lastYear)
	}))
	db, err := sql.Open("sqlite", filepath.Join(f.Dir, ".disclaw", "disclaw.db"))
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), "UPDATE session_entries SET left_at = datetime(left_at, '-1 year')")
	require.NoError(t, errors.Join(err, db.Close()))
	f.Serve().AwaitOutput("deleted old transcripts")
	require.Len(t, transcripts(), 1)
	f.Ask("scout", "still there?")
	requests := f.Model.Requests()
	require.True(t, requests[len(requests)-1].Contains("tidy up"), "the model is reminded of the earlier message")
	require.False(t, requests[len(requests)-1].Contains("<turn role="), "by its session, not by the fallback")
}

func TestOnlyOurOldAndIdleImagesAreRetired(t *testing.T) {
	t.Parallel()
	boxes, err := docker.New(docker.Options{Install: "test-" + rand.Text(), Root: t.TempDir()})
	require.NoError(t, err)
	defer boxes.Close()
	var ours []string
	newImage := func(repository string) string {
		tag := fmt.Sprintf("%s:test-%.6x", repository, rand.Text())
		create := exec.Command("docker", "import", "--message", tag, "-", tag)
		create.Stdin = strings.NewReader(strings.Repeat("\x00", 1024))
		output, err := create.CombinedOutput()
		require.NoError(t, err, "%s", output)
		t.Cleanup(func() { _ = exec.Command("docker", "rmi", tag).Run() })
		ours = append(ours, tag)
		return tag
	}
	idle, busy, wanted, retagged := newImage("disclaw-agent"), newImage("disclaw-agent"), newImage("disclaw-agent"), newImage("disclaw-agent")
	newImage("disclaw-agent-copy")
	container := harness.Docker(t, "create", "--network", "none", busy, "none")
	t.Cleanup(func() { harness.Docker(t, "rm", container) })
	retire := func(before time.Time) []string {
		// Whatever else is Docker holds must stay.
		removed, err := boxes.RetireImages(t.Context(), before, func(tag string) bool { return tag == wanted || !slices.Contains(ours, tag) })
		require.NoError(t, err)
		return removed
	}
	require.Empty(t, retire(time.Now().Add(-time.Hour)))

	harness.Docker(t, "tag", retagged, retagged)
	tagged, err := time.Parse(`"`+time.RFC3339+`"`, harness.Docker(t, "inspect", "--format", "{{json .Metadata.LastTagTime}}", retagged))
	require.NoError(t, err)
	require.Equal(t, []string{idle}, retire(tagged))
	require.Empty(t, harness.Docker(t, "images", "--quiet", idle))
	require.NotEmpty(t, harness.Docker(t, "images", "--quiet", busy))
}

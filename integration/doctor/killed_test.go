//go:build integration

package doctor_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/sandbox"
)

func TestTheBotClearsWhatAKilledDoctorLeft(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Script: func(ctx context.Context, _ simmodel.Request) simmodel.Reply {
		<-ctx.Done()
		return simmodel.Say("Too late.")
	}})
	doctor := f.Launch([]string{"doctor"})
	_, err := f.Model.Await(f.Context(), func(simmodel.Request) bool { return true })
	require.NoError(t, err)
	scratch, err := filepath.Glob(filepath.Join(f.Workspaces, ".disclaw-marker-*"))
	require.NoError(t, err)
	require.Len(t, scratch, 1)
	left := f.Containers(filepath.Base(scratch[0]))
	require.Len(t, left, 1)
	doctor.Kill()
	// Another test's sweep may be the one to remove it.
	if output, err := exec.CommandContext(f.Context(), "docker", "wait", left[0]).CombinedOutput(); err != nil {
		require.Contains(t, strings.ToLower(string(output)), "no such container")
	}

	sandbox.RemoveLeftovers(f.Workspaces)
	require.DirExists(t, scratch[0], "it could still be in use")
	require.NoError(t, os.Chtimes(scratch[0], time.Time{}, time.Now().Add(-2*time.Hour)))
	sandbox.RemoveLeftovers(f.Workspaces)
	require.NoDirExists(t, scratch[0])

	f.Serve().AwaitOutput("sandbox proved")
	require.Empty(t, f.Containers(filepath.Base(scratch[0])))
}

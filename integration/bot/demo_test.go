//go:build integration

package bot_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

func TestTheDemoNeedsNoAccountAndLeavesNothing(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.Options{})
	demo := w.Launch([]string{"demo"})
	require.Zero(t, demo.Wait())
	harness.RequireTour(t, demo.Output())
	require.Empty(t, w.Model.Requests(), "the credential in .env was not used")
	entries, err := os.ReadDir(w.Workspaces)
	require.NoError(t, err)
	require.Empty(t, entries)
}

func TestTheDemoChatTalksToTheConfiguredModel(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.Options{})
	w.SetVariables("DISCORD_BOT_TOKEN=")
	chat := exec.CommandContext(w.Context(), harness.Binary(t), "demo", "--chat")
	chat.Dir, chat.Env, chat.Stdin = w.Dir, harness.CleanEnv(w.Dir), strings.NewReader("ahoy\n\n")
	output, err := chat.CombinedOutput()
	require.NoError(t, err, string(output))
	require.Contains(t, string(output), "You said: ahoy")
	require.Len(t, w.Model.Requests(), 1)
}

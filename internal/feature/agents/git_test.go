package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/store"
)

func TestGitReadsWhoAskedAsText(t *testing.T) {
	for want, by := range map[string]store.Requester{
		"shop (asked by ana)":                                 {Name: "ana"},
		"shop (asked by ana, steered by bo, cy)":              {Name: "ana", SteeredBy: "bo, cy"},
		"shop (asked by ana, through the agent planner)":      {Name: "ana", Origin: store.FromAgent, Via: "planner"},
		`shop (asked by é" [core] pager=x \ ; # $(id) a@b.c)`: {Name: "é\"\n[core]\npager=x \\ ; # $(id) <a@b.c>\x00"},
	} {
		settings := filepath.Join(t.TempDir(), "settings")
		require.NoError(t, os.WriteFile(settings, []byte(authorSettings("shop", by)), 0o600))
		read, err := exec.CommandContext(t.Context(), "git", "config", "--file", settings, "--list").CombinedOutput()
		require.NoError(t, err, "%s", read)
		require.Equal(t, "user.name="+want+"\ncommitter.name="+want+"\n", string(read))
	}
}

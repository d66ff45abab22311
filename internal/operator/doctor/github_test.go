package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/sim/simgithub"
)

func TestTheGitHubTokenIsCheckedOnlyIfItIsInTheFile(t *testing.T) {
	hub := simgithub.New(t)
	for token, want := range map[string]string{hub.Token: "✓ GitHub.*GITHUB_TOKEN works", "github_pat_expired": "(?s)✗ GitHub.*rejected GITHUB_TOKEN.*expired", "": "^$"} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), []byte("GITHUB_SERVER_URL="+hub.URL+"\nGITHUB_TOKEN="+token), 0o600))
		cfg, err := config.Load(config.Source{WorkDir: dir, Env: []string{"DISCLAW_HOME=" + dir, "GITHUB_TOKEN=of-the-shell"}})
		require.NoError(t, err)
		var out strings.Builder
		checkGitHub(t.Context(), &report{ctx: t.Context(), out: &out}, cfg)
		require.Regexp(t, want, out.String())
	}
}

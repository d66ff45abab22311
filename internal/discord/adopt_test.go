package discord

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
)

func TestAnAdoptedAgentKeepsItsProject(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	root, path := w.realWorkspaces()
	var developer *profiles.Profile
	w.configure = func(opts *orchestrator.Options) {
		opts.Workspaces = root
		developer, _ = opts.Profiles.Get("developer")
	}
	w.start()
	w.awaitLog("msg=ready")
	for name, project := range map[string]string{"shop": "app", "plain": "", "moved": "gone"} {
		require.NoError(t, os.MkdirAll(filepath.Join(path, name, "app", ".git"), 0o755))
		files, err := developer.Files(profiles.Identity{Name: name, Folder: project})
		require.NoError(t, err)
		for file, text := range map[string]string{"CLAUDE.md": string(files[0].Data) + "\n@app/CLAUDE.md\n", "agent.yaml": "profile: developer\n"} {
			require.NoError(t, os.WriteFile(filepath.Join(path, name, file), []byte(text), 0o644))
		}
	}
	require.Contains(t, w.response(w.Owner().Command("disclaw", "migrate-workspaces", nil)).Content, "It keeps its project `app`")
	for name, want := range map[string]string{"shop": "app", "plain": "", "moved": ""} {
		agent, err := w.db.AgentNamed(t.Context(), name)
		require.NoError(t, err)
		require.Equal(t, []string{want, ""}, []string{agent.Project, agent.Repository}, name)
	}
}

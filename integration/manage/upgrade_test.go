//go:build integration

package manage_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestWorkspacesFollowAChangedProfileAtTheNextStart(t *testing.T) {
	w := newWorld(t)
	bot := w.Serve()
	w.NewAgent("plain", "sandboxed")
	w.NewAgent("tailored", "sandboxed")
	require.Zero(t, bot.Stop())

	w.WriteFile(w.Path("tailored", "CLAUDE.md"), "Written by hand.\n")
	profile := filepath.Join(w.Dir, "profiles.d", "sandboxed")
	w.WriteFile(filepath.Join(profile, "profile.yaml"), "extends: sandboxed\ntools: [WebFetch]\nnetwork: {mode: public}\n")
	w.WriteFile(filepath.Join(profile, "CLAUDE.md"), "{{.Name}} keeps the lighthouse.\n")
	w.WriteFile(filepath.Join(profile, "commands", "tide.md"), "Tell the tide.\n")
	require.Contains(t, w.ReadFile("tailored", ".claude/settings.json"), "WebFetch")
	bot = w.Serve()

	w.Ask("plain", simmodel.Orders(simmodel.Say("Aye.")))
	require.True(t, w.Model.Requests()[0].Contains("plain keeps the lighthouse."))
	bot.AwaitOutput(`"kept_as_edited":["CLAUDE.md"]`)
	require.Equal(t, "Written by hand.\n", w.ReadFile("tailored", "CLAUDE.md"))
	require.Equal(t, "Tell the tide.\n", w.ReadFile("tailored", ".claude/commands/tide.md"))
	require.NotContains(t, w.ReadFile("tailored", ".claude/settings.json"), "WebFetch", "which is no longer denied")
}

//go:build integration

// Package watch_test watches a workspace with the real binary and the real CLI.
package watch_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestAHostEditFiresAndTheAgentsOwnWriteDoesNot(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.Options{NoRateLimits: true})
	bot := w.Serve()
	w.NewAgent("scout", "sandboxed")
	orders := simmodel.Orders(simmodel.Call("Write", harness.File{Path: "/workspace/summary.md", Content: "Friday"}), simmodel.Say("Summed up."))
	require.Contains(t, w.Command("scout", "watch add", simdiscord.Args{"glob": "**", "prompt": orders}).Content, "Watch 1 is on `**` (0 files now)")

	w.WriteFile(w.Path("scout", "notes/first.md"), "one")
	w.Await("the answer", func() bool { return slices.Contains(w.Texts("scout"), "Summed up.") })
	require.Contains(t, w.Texts("scout"), "👁️ Watch 1 on `**`: added `notes/first.md`")
	require.Equal(t, "Friday", w.ReadFile("scout", "summary.md"))
	_, err := w.Model.Await(w.Context(), func(r simmodel.Request) bool { return r.Contains("notes/first.md") })
	require.NoError(t, err)

	// Had the agent's write counted, the next firing would name it.
	require.Zero(t, bot.Stop())
	w.WriteFile(w.Path("scout", "notes/first.md"), "one, two")
	w.Serve()
	var headings []string
	w.Await("the second firing", func() bool {
		headings = slices.DeleteFunc(w.Texts("scout"), func(text string) bool { return !strings.HasPrefix(text, "👁️") })
		return len(headings) > 1
	})
	require.Equal(t, []string{"👁️ Watch 1 on `**`: changed `notes/first.md`"}, headings[1:])
}

//go:build slow

package dashboard_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func TestWhatADeletedAgentSpentStillCountsOnEveryPage(t *testing.T) {
	f, b := serve(t, harness.Options{})
	f.NewAgent("scout", "sandboxed")
	f.Ask("scout", "Hello")
	tile := func(label string) string {
		return find(".tiles > *", label) + "?.textContent.replace('" + label + "', '')"
	}
	b.visit("#/usage?agent=scout", "Usage")
	b.await(tile("Runs") + " === '1'")
	cost := eval[string](b, tile("Cost in 30 days"))

	f.Discord.Owner().Click(f.Command(harness.Management, "delete-agent", simdiscord.Args{"name": "scout"}).Message, "Delete")
	b.see(".empty", "There is no agent called scout")
	b.seeNo(".tiles", "")
	require.Equal(t, "scout (not found)", eval[string](b, "document.querySelector('select').selectedOptions[0].text"))
	b.click("main a", "deleted agents")
	b.await(tile("Runs") + " === '1'")
	b.see("tr", "No longer on record")
	require.Equal(t, cost, eval[string](b, tile("Cost in 30 days")))
	b.requireAccessible()

	b.visit("#/", "Overview")
	b.await(tile("Runs today") + " === '1'")
	require.Equal(t, cost, eval[string](b, tile("Cost today")))
	require.Contains(t, f.Command(harness.Management, "usage", nil).Content, "**Deleted agents**\nToday: 1 run")
}

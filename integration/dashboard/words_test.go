//go:build slow

package dashboard_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestAConversationShowsAllThatWasSaid(t *testing.T) {
	f, b := serve(t, harness.Options{Settings: "streaming: false\n"})
	f.NewAgent("scout", "sandboxed")
	write := simmodel.Call("Write", map[string]string{"file_path": "/workspace/report.md", "content": "x"})
	f.Ask("scout", simmodel.Steps(
		simmodel.Together(simmodel.Say("Three findings."), simmodel.Think("Writing them down."), write), simmodel.Say("Saved in [the report](/workspace/report.md).")))
	story := f.Say("scout", simmodel.Steps(simmodel.Say(strings.Repeat("A crab walked on. ", 20)+"And then").ThenHang()))

	b.click(".roster a", "scout")
	b.see(".answer", "Three findings.Writing them down.Write report.md")
	b.see(".answer", "Saved in the report (/workspace/report.md).")
	b.see(".answer", "And then")
	b.click(".exchange button", "Stop")
	require.Equal(t, "⏹️", f.Outcome(story))
	b.do(chromedp.Reload())
	b.see(".answer", "And thenStopped by operator")
}

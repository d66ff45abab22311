//go:build slow

package dashboard_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func shellCall(command string) simmodel.Reply {
	return simmodel.Call("Bash", map[string]string{"command": command})
}

func TestAConversationShowsATurnsWholeRecord(t *testing.T) {
	f, b := serve(t, harness.Options{})
	f.NewAgent("shop", "developer")
	f.WriteFile(f.Path("shop", "notes.md"), "Prices in euros.\n")
	message := f.Say("shop", "Check the prices. "+simmodel.Steps(
		simmodel.Together(simmodel.Say("Looking at the **notes**."), shellCall(`printf %0600d 0; echo " sum $((40+2))" # `+strings.Repeat("x", 500)+" the end")),
		shellCall("until [ -e go ]; do sleep 0.05; done; ls missing"),
		simmodel.Call("Edit", map[string]string{"file_path": "/workspace/notes.md", "old_string": "dollars", "new_string": "pounds"}),
		simmodel.Call("Agent", map[string]string{"description": "count", "subagent_type": "general-purpose", "prompt": simmodel.Steps(shellCall("wc notes.md"), simmodel.Say("One line."))}),
		simmodel.Call("mcp__disclaw__send_file", map[string]string{"path": "notes.md", "caption": "The notes"}),
		simmodel.Call("AskUserQuestion", json.RawMessage(`{"questions": [`+colourQuestion("Walls?")+`,`+colourQuestion("Doors?")+`,`+colourQuestion("Roof?")+`]}`)),
		simmodel.Say("Done."),
	), simdiscord.WithFiles(simdiscord.File{Name: "prices.csv", Data: []byte("a,1\n")}))

	b.click(".roster a", "shop")
	b.see(".asked .attached", "prices.csv")
	b.see(".call", "ls missingRunning")
	b.click(".call summary", "printf")
	b.see(".call pre", "x the end")
	b.see(".call pre", "0 sum 42")
	f.WriteFile(f.Path("shop", "go"), "")

	for _, answer := range [][2]string{{"Walls?", "Amber"}, {"Doors?", "Slate"}, {"Roof?", "Amber"}} {
		b.see(".question", answer[0])
		b.click(".question button", answer[1])
		b.see(".asked-step", answer[0]+"Choices: Amber · Slateoperator: "+answer[1])
	}
	require.Equal(t, "✅", f.Outcome(message))
	b.see(".answer", "Done.")
	b.see(".call [open] pre", "0 sum 42")
	b.click(".call summary", "ls missingFailed")
	b.see(".call pre", "No such file")
	b.click(".call summary", "Edit notes.mdFailed")
	b.see(".call pre", "pounds")
	b.see(".call dt", "Error")
	b.see(".call.nested", "Sub-agent Bash wc notes.md")
	b.see(".posted-step .attached a", "notes.md")
	b.requireFitsAPhone()
	b.requireAccessible()
}

func colourQuestion(text string) string {
	return `{"question": "` + text + `", "header": "Colour", "multiSelect": false, "options": [{"label": "Amber", "description": ""}, {"label": "Slate", "description": ""}]}`
}

func TestALongAnswerStaysLiveAndACrashLeavesItsFiguresUnknown(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress(t) // The page must find the restarted bot.
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: unhurried + "listen: " + address + "\n"})
	bot := f.Serve()
	b := openBrowser(t, newLink(f))
	f.NewAgent("shop", "developer")
	f.Say("shop", simmodel.Steps(
		simmodel.Together(simmodel.Say("Once. "+strings.Repeat(strings.Repeat("A crab walked on. ", 50)+"\n\n", 70)+"And then"), shellCall("echo first")),
		shellCall("echo 2"), shellCall("echo 3"), shellCall("echo 4"), shellCall("sleep 600"),
	))
	b.click(".roster a", "shop")
	b.see(".answer", "And then")
	b.see(".call", "sleep 600Running")
	b.do(chromedp.Reload()) // A reader keeps the pages that grew before their eyes.
	b.see(".call", "sleep 600Running")
	b.seeNo(".answer", "Once.")
	b.seeNo(".call", "echo first")
	b.click(".calls button", "5 steps")
	b.click(".answer button", "Show earlier")
	b.see(".answer", "Once.")
	f.Command("shop", "steer", simdiscord.Args{"text": "Mind the tide."})
	b.see(".steered-step", f.Discord.Owner().Name+" addedMind the tide.")
	b.see(".call", "echo first")
	require.Zero(t, eval[int](b, "document.querySelectorAll('.part').length"), "it is shown once")

	b.expectError("503.*/healthz|ERR_CONNECTION|ERR_INCOMPLETE|ERR_EMPTY")
	bot.Kill()
	f.Serve()
	b.see(".call", "sleep 600Unfinished")
	b.click(".details", "Details")
	b.see(".run", "Cut off when DisClaw stopped")
	require.Regexp(t, `^Time(Unknown|At least .*)CostUnknown`, eval[string](b, "document.querySelector('.figures').textContent"))
}

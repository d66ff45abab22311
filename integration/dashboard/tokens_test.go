//go:build slow

package dashboard_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestMarkdownAndCodeAreDrawnAsTheyWereMeant(t *testing.T) {
	f, b := serve(t, harness.Options{})
	f.Command(harness.Management, "new-agent", simdiscord.Args{"name": "scout", "profile": "sandboxed"})
	owner := f.Discord.Owner()
	answer := "## What changed\n\n" + owner.Mention() + ", it is _nearly_ done (see https://wiki.test/Go_(game)), as of <t:86400:D>.\n\n" +
		"1. Parser\n   - [x] nested **lists**\n   - [ ] ~~old~~ tables\n2. Colours in `code`\n\n> A quote\n\n| File | Lines |\n| --- | ---: |\n| a.go | 120 |\n\n" +
		"```go\n// Sum adds.\nfunc Sum(a int) string { return fmt.Sprint(\"sum\", a+1) }\n```\n\n```diff\n-old\n+new\n```"
	message := f.Say("scout", simmodel.Steps(simmodel.Call("AskUserQuestion", json.RawMessage(`{"questions": [
		{"question": "Remove src/**/*.js, lib/**/*.js and C:\\temp\\_old\\*?", "header": "Files", "multiSelect": false, "options": [
			{"label": "Remove", "description": ""}, {"label": "Keep", "description": ""}]}]}`)), simmodel.Say(answer)))

	b.see(".question .markdown", `Remove src/**/*.js, lib/**/*.js and C:\temp\_old\*?`)
	b.click(".question button", "Keep")
	require.Equal(t, "✅", f.Outcome(message))

	b.click("[aria-label=Finished] .row", "scout")
	b.see(".markdown", `Remove src/**/*.js, lib/**/*.js and C:\temp\_old\*?`)
	b.see(".markdown em", "nearly")
	b.see(".markdown ol ul li", "nested lists")
	b.see(".markdown .token-keyword", "func")
	b.see(".markdown time", "1970")
	require.NotContains(t, eval[string](b, "document.querySelector('.mention').textContent"), owner.ID)
	require.Equal(t, "https://wiki.test/Go_(game)", eval[string](b, "document.querySelector('.markdown a').href"))
	b.requireFitsAPhone()
	b.requireAccessible()
}

//go:build slow

package dashboard_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestWhatAgentsAndPeopleWriteStaysText(t *testing.T) {
	const markup = `<img src=x onerror=pwned=1>`
	longWord := strings.Repeat("W", 400)
	f, b := serve(t, harness.Options{Settings: "access: {members: [everyone]}\n"})
	f.Command(harness.Management, "new-agent", simdiscord.Args{"name": "imp", "profile": "developer", "role": markup + longWord})
	requireText := func() {
		t.Helper()
		require.Zero(t, eval[int](b, "document.querySelectorAll('main :is(img, script, iframe, style, [onerror])').length"))
		require.False(t, eval[bool](b, "'pwned' in window || /[\\u202a-\\u202e]/.test(document.body.textContent)"))
		b.requireFitsAPhone()
	}

	type command struct {
		Command string `json:"command"`
	}
	answer := markup + "\n\n<script>pwned=1</script>\n\n[run](javascript:pwned=1) ![pixel](http://127.0.0.1:9/pixel.png) [your bank](https://other.test/)\n\n" +
		"|" + strings.Repeat(" column |", 12) + "\n|" + strings.Repeat("---|", 12) + "\n\n" + strings.Repeat("> ", 30) + "deep\n\n" + longWord + "\u202egnp.exe"
	thread := f.Discord.Owner().StartThread("imp", markup)
	message := f.Discord.AddMember(markup).Say(thread.ID, markup+longWord+" "+simmodel.Steps(
		simmodel.Call("Write", harness.File{Path: "/workspace/" + markup + ".txt", Content: markup + "\n++ b/forged\n\u202e" + longWord + "\n"}),
		simmodel.Call("Bash", command{"cat '" + markup + "\u202e.env' # " + strings.Repeat("pad ", 400) + "the middle " + strings.Repeat("pad ", 400)}),
		simmodel.Say(answer)))

	b.see(".question pre", markup)
	b.seeNo(".question", "the middle")
	b.click(".question button", "Show the whole command")
	b.see(".question .full", "the middle")
	requireText()
	b.click(".question button", "Deny")
	require.Equal(t, "✅", f.Outcome(message))

	b.see("[aria-label=Finished] .facts", markup)
	requireText()
	b.visit("#/agents", "Agents")
	b.see(".role", markup)
	requireText()
	b.click(".agent", "imp")
	b.see(".conversations", markup)
	b.see(".answer", "<script>pwned=1</script>")
	requireText()
	b.click(".details", "Details")
	b.see(".timeline", "Write "+markup)
	b.see(".answer", "U+202Egnp.exe")
	b.see(".answer", "run (javascript:pwned=1)")
	b.see(".answer", "your bank (other.test)")
	require.Equal(t, []string{"http://127.0.0.1:9/pixel.png", "https://other.test/"}, eval[[]string](b, "[...document.querySelectorAll('.answer a')].map((a) => a.href)"))
	requireText()
	b.click(".changed-files a", markup)
	b.see(".file-diff h2", markup)
	b.see(".diff-lines", "+"+markup+"+++ b/forged+U+202E"+longWord)
	requireText()
}

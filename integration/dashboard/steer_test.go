//go:build slow

package dashboard_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// fill replaces a field's text, as a paste would.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.see(selector, "")
	quoted, err := json.Marshal(text)
	require.NoError(b.t, err)
	eval[bool](b, fmt.Sprintf(`((e) => (e.value = %s, e.dispatchEvent(new Event(e.matches('select') ? 'change' : 'input', { bubbles: true }))))(%s)`, quoted, find(selector, "")))
}

// dropFile drops a file on the composer. content is a script.
func (b *browser) dropFile(name, content string) {
	b.t.Helper()
	eval[bool](b, fmt.Sprintf(`((dataTransfer) => (dataTransfer.items.add(new File([%s], %q)),
		document.querySelector('.composer').dispatchEvent(new DragEvent('drop', { dataTransfer, cancelable: true }))))(new DataTransfer())`, content, name))
}

func TestWritingWithAFileThenAPlanAndAPreview(t *testing.T) {
	f, b := serve(t, harness.Options{})
	f.NewAgent("shop", "developer")
	b.visit("#/agents/shop", "shop")

	b.fill(".composer textarea", "For @everyone. "+harness.Shell("cat /workspace/.disclaw-inbox/*prices.txt"))
	b.dropFile("prices.txt", "'tea is 3'")
	b.dropFile("film.mov", "new Uint8Array(11 << 20)")
	b.see(".composer .problems", "film.mov was not attached")
	b.do(chromedp.Reload())
	b.see(".composer li", "prices.txt was not kept")
	b.dropFile("prices.txt", "'tea is 3'")
	b.seeNo(".composer li", "was not kept")
	b.requireAccessible()
	b.requireFitsAPhone()

	// The server takes the message, but its answer is lost.
	eval[bool](b, `((real) => (window.fetch = (url, options) => url.endsWith('/send')
		? real(url, options).then(() => { window.fetch = real; throw new TypeError(); }) : real(url, options), true))(fetch)`)
	b.click(".composer button", "Send")
	b.see(".composer .problems", "does not answer")
	b.see(".answer", "tea is 3")
	b.see(".conversations", "#shop") // which moves the composer down
	b.click(".composer button", "Send")
	b.await("document.querySelector('.composer textarea').value === ''")
	require.Equal(t, 1, eval[int](b, "document.querySelectorAll('.exchange').length"))
	awaitPost(f, "shop", "📎 `prices.txt`")

	b.fill(".composer textarea", "Add a cart.")
	b.fill(".composer select", "plan")
	b.click(".composer button", "Send")
	b.see(".answer", "You said: Add a cart.")
	b.click(".post button", "Revise")
	b.see(".post textarea", "")
	b.do(chromedp.KeyEvent("Smaller"))
	b.requireAccessible()
	b.click(".post button", "Approve")
	awaitPost(f, "shop", "operator approved the plan")
	b.see(".unsent", "Smaller")
	b.click(".unsent button", "Discard the draft")

	b.fill(".composer textarea", simmodel.Steps(simmodel.Call("mcp__disclaw__start_preview",
		json.RawMessage(`{"command": "python3 -m http.server 8123", "port": 8123}`)), shellCall("until [ -e go ]; do sleep 0.05; done"), simmodel.Say("Have a look.")))
	b.click(".composer button", "Send")
	b.click(".post button", "Open")
	b.see(".personal", "This link is yours")
	f.WriteFile(f.Path("shop", "go"), "")
	b.see(".exchange:not(:has(.asked .danger)) .answer", "Have a look.")
	require.True(t, eval[bool](b, "!!"+find(".personal", "This link is yours")), "the link outlasts the turn")
	b.click(".call summary", "start_preview")
	b.see(".call pre", "The preview is running")
	require.Equal(t, "noopener noreferrer", eval[string](b, "document.querySelector('.personal a').rel"))
	require.NotContains(t, strings.Join(f.Texts("shop"), "\n"), eval[string](b, "document.querySelector('.personal a').href"))
	b.click(".post button", "Stop")
	b.see(".personal", "The preview is stopped")
}

func TestAnAnswerKeepsItsTicksAndWords(t *testing.T) {
	f, b := serve(t, harness.Options{})
	f.NewAgent("scout", "sandboxed")
	label := strings.Repeat("very ", 20) + "dark slate"
	ask := func(question string) string {
		return simmodel.Steps(simmodel.Call("AskUserQuestion", json.RawMessage(fmt.Sprintf(`{"questions": [
			{"question": %q, "header": "Colour", "multiSelect": true, "options": [
				{"label": "Amber", "description": "Warm"}, {"label": %q, "description": "Grey"}]}]}`, question, label))), simmodel.EchoResults())
	}
	begin := func(words string) {
		b.click(".question label", "Amber")
		b.click(".question label", label)
		b.click(".question summary", "Something else")
		b.fill(".question textarea", words)
	}

	asked := f.Say("scout", ask(strings.Repeat("Think well. ", 158)+"Which colours?"))
	b.see(".question", "Which colours?")
	awaitPost(f, "scout", "Which colours?")
	awaitPost(f, "scout", label+": Grey")
	begin("and gold")
	b.visit("#/agents", "Agents")
	b.do(chromedp.Reload())
	b.visit("#/", "Overview")
	b.await("document.querySelectorAll('.question :checked').length === 2")
	b.requireAccessible()
	b.do(chromedp.Focus(chromedp.CSS(".question form > button")), chromedp.KeyEvent(kb.Enter))
	require.Equal(t, "✅", f.Outcome(asked))
	awaitPost(f, "scout", "Amber, "+label+", and gold")
	b.seeNo(".question, .unsent", "")
	require.True(t, eval[bool](b, "document.activeElement.matches('.needs-you')"), "the focus stays where the question was")

	f.Say("scout", ask("Which for the logo?"))
	begin("and silver")
	f.Say("scout", "Neither.")
	b.see(".unsent", "and silver")
	b.requireAccessible()
	b.click(".unsent button", "Send as a message")
	awaitPost(f, "scout", "> and silver")

	// A session that ends keeps a draft, and logging out erases it.
	b.visit("#/agents/scout", "scout")
	b.fill(".composer textarea", "Half a thought")
	eval[bool](b, "localStorage.setItem('disclaw-session', 'ended'), true")
	b.expectError("401")
	b.do(chromedp.Reload())
	b.await("!localStorage.getItem('disclaw-session')")
	b.do(chromedp.Navigate(loginLink.FindString(newLink(f))))
	b.see("h1", "Overview")
	b.visit("#/agents/scout", "scout")
	b.await("document.querySelector('.composer textarea')?.value === 'Half a thought'")
	b.click("[aria-label='Log out']", "")
	b.await("!Object.keys(localStorage).some((key) => key.startsWith('disclaw-draft'))")
}

//go:build slow

package preview_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/integration/internal/vite"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestAViteAppOnAPhoneFollowsTheConversation(t *testing.T) {
	const agent, component = "baker", "/workspace/src/App.jsx"
	// A link outlasts a restart only if the port does.
	address := harness.FreeAddress(t)
	f := harness.NewFixture(t, harness.Options{
		NoRateLimits: true, Settings: fmt.Sprintf("claude_timeout_seconds: 600\nlisten: off\npreview_listen: %s\n", address),
	})
	member := f.Discord.AddMember("member")
	bot := f.Serve()
	f.NewAgent(agent, "developer")
	f.Command(harness.Management, "access grant", simdiscord.Args{"user": member.ID, "agent": agent})
	vite.Copy(t, f.Path(agent, ""))
	changeHeading := func(from, to string) (receipt simdiscord.Message) {
		edit := simmodel.Call("Edit", struct {
			Path string `json:"file_path"`
			Old  string `json:"old_string"`
			New  string `json:"new_string"`
		}{component, from, to})
		answer := f.Ask(agent, "change the heading "+simmodel.Steps(simmodel.Call("Read", harness.File{Path: component}), edit, simmodel.EchoResults()))
		require.Contains(t, f.ReadFile(agent, "src/App.jsx"), to, answer)
		posts := f.Discord.BotMessages(agent)
		return posts[len(posts)-1]
	}

	require.Contains(t, f.Ask(agent, "start the dev server "+simmodel.Steps(vite.StartPreview(), simmodel.EchoResults())), "VITE")
	link := f.PreviewLink(member, agent)
	p := newPhone(t)
	p.open(link)
	p.see("Fresh bread")
	require.Equal(t, phoneWidth, onPhone(p, "measuring", chromedp.Evaluate[int]("document.documentElement.scrollWidth")))
	p.await("getComputedStyle(document.body).textAlign === 'center'")
	p.tap("button")
	p.see("In the basket: 1")

	receipt := changeHeading("Fresh bread", "Warm croissants")
	p.see("Warm croissants")
	p.see("In the basket: 1") // a reload would have emptied it
	p.screenshot("changed")
	require.Contains(t, receipt.Content, "1 file changed", "what Vite writes is no part of the turn")

	f.Discord.Owner().Click(receipt, "Undo")
	p.see("Fresh bread")
	p.see("In the basket: 1")
	require.Empty(t, p.consoleErrors())

	p.open("about:blank")
	require.Zero(t, bot.Stop())
	require.Empty(t, f.Containers(agent))
	f.Serve()
	require.Empty(t, f.Containers(agent), "a preview waits until its link is opened")
	p.open(link)
	p.see("In the basket: 0")
	changeHeading("Fresh bread", "Rye on Fridays")
	p.see("Rye on Fridays")

	// Vite's own socket is hidden from the page, but tells it when it closes.
	onPhone(p, "listening to Vite", chromedp.Evaluate[chromedp.Void](`void import('/@vite/client').then((client) => {
		client.createHotContext('/phone').on('vite:ws:disconnect', () => { sessionStorage.socket = 'closed' })
		sessionStorage.socket = 'open'
	})`))
	p.await("sessionStorage.socket === 'open'")
	f.Command(harness.Management, "access revoke", simdiscord.Args{"user": member.ID})
	p.await("sessionStorage.socket === 'closed'")
	response := onPhone(p, "opening the link again", chromedp.NavigateResponse(link))
	require.EqualValues(t, 403, response.Status)
	p.screenshot("revoked")

	p.open(f.PreviewLink(f.Discord.Owner(), agent))
	p.see("Rye on Fridays")
}

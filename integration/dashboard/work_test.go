//go:build slow

package dashboard_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestApprovingAHostThenItsTimelineDiffAndCost(t *testing.T) {
	var visits atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "visit", visits.Add(1)) }))
	t.Cleanup(site.Close)
	host := fmt.Sprintf("prices.test:%d", site.Listener.Addr().(*net.TCPAddr).Port)
	f, b := serve(t, harness.Options{Settings: `private_hosts: ["` + host + `=127.0.0.1"]` + "\ndaily_budget: {runs: 4}\n"})
	f.NewAgent("shop", "developer")
	f.WriteFile(f.Path("shop", ".gitignore"), "old")
	f.WriteFile(f.Path("shop", "old/prices.txt"), "the only copy")

	message := f.Say("shop", "Fetch the prices. "+harness.Shell("curl -sS http://"+host+" | tee prices.txt; echo KEY=hush > .env", "rm -rf old"))
	b.see(".question", host)
	b.see(".question", "Asked by "+f.Discord.Owner().Name)
	b.await("document.title.startsWith('(1) ')")
	b.see(".queue", "Waiting for an answer")
	b.requireFitsAPhone()
	require.Zero(t, visits.Load())
	b.click(".question button", "Allow once")
	b.see(".question", "rm -rf old")
	b.click(".question button", "Deny")
	require.Equal(t, "✅", f.Outcome(message))
	require.EqualValues(t, 1, visits.Load())

	b.click("[aria-label=Finished] .row", "Fetch the prices")
	b.see("h1", "Message")
	b.do(chromedp.Reload())
	b.see(".answer", "visit 1")
	b.see(".timeline li", "Connect to "+host+"Allowed · operator: Allow once")
	b.see(".timeline li", "Bash rm -rf oldRefused · operator denied this")
	b.see(".figures", "Input300Output60")
	b.see(".changed-files", "prices.txt added+1")
	b.see(".changed-files", "may hold secrets")
	b.requireFitsAPhone()

	b.click(".tabs a", "Usage")
	for _, choice := range []string{"Runs", "7 days"} {
		b.click(".segments a", choice)
		b.see(".segments [aria-current]", choice)
	}
	b.click("td a", "shop")
	b.see(".limit", "Daily budget 4")
	b.do(chromedp.Reload())
	b.see(".meter", "1 of 4 runs")
	b.see("td bdi", f.Discord.Owner().Name)
	b.see(".reading", "Today1")
	require.Equal(t, 7, eval[int](b, "document.querySelectorAll('.day').length"))
	b.do(chromedp.Focus(chromedp.CSS(".plot")), chromedp.KeyEvent(kb.ArrowLeft))
	b.await("/: 0\\. shop 0$/.test(document.activeElement.ariaValueText)")
	f.Ask("shop", "again")
	b.see(".meter", "2 of 4 runs")
	b.do(chromedp.KeyEvent(kb.End))
	b.see(".reading", "Today2")
	b.requireFitsAPhone()
}

func TestUpdatesKeepWhatAPersonIsDoing(t *testing.T) {
	goOn := make(chan struct{})
	script := func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if r.Said() != "Tell a story." {
			return simmodel.FollowSteps(ctx, r)
		}
		return simmodel.Say("Once upon a time there was a crab.").ThenHang().InChunks(17, func(ctx context.Context, piece int) {
			if piece == 1 {
				select {
				case <-goOn:
				case <-ctx.Done():
				}
			}
		})
	}
	f, b := serve(t, harness.Options{Script: script})
	f.NewAgent("scout", "sandboxed")

	asked := f.Say("scout", simmodel.Steps(simmodel.Call("AskUserQuestion", json.RawMessage(`{"questions": [
		{"question": "Which colours?", "header": "Colour", "multiSelect": true, "options": [
			{"label": "Amber", "description": "Warm"}, {"label": "Teal", "description": "Cool"}, {"label": "Slate", "description": "Grey"}]},
		{"question": "Which day?", "header": "Day", "multiSelect": false, "options": [
			{"label": "Monday", "description": "Soon"}, {"label": "Friday", "description": "Late"}]}]}`)), simmodel.EchoResults()))
	b.click(".question button", "Answer")
	b.expectError("400.*/answer")
	b.see(".toast", "Pick an option")
	b.click(".question label", "Amber")
	f.NewAgent("second", "sandboxed")
	b.see(".roster", "second")
	b.click(".question label", "Slate")
	b.click(".question button", "Answer")
	b.see(".question", "Which day?")
	b.click(".question summary", "Something else")
	b.click(".question textarea", "")
	b.do(chromedp.KeyEvent("The day "))
	f.NewAgent("third", "sandboxed")
	b.see(".roster", "third")
	b.do(chromedp.KeyEvent("after"))
	b.click(".question button", "Answer")
	require.Equal(t, "✅", f.Outcome(asked))
	b.click(".roster a", "scout")
	b.see(".answer", "Amber, Slate")
	b.see(".answer", "The day after")

	story := f.Say("scout", "Tell a story.")
	b.see(".answer:not([aria-busy]) p", "Once upon")
	eval[bool](b, "getSelection().setBaseAndExtent("+find(".answer p", "Once upon")+".firstChild, 5, "+find(".answer p", "Once upon")+".firstChild, 9), true")
	close(goOn)
	b.see(".answer", "there was a crab")
	require.Equal(t, "upon", eval[string](b, "getSelection().toString()"))

	// More than a page arrives above what is being read.
	b.resize(1280, 300)
	top := find(".exchange", "Tell a story") + ".getBoundingClientRect().top | 0"
	before := eval[int](b, find(".exchange", "Tell a story")+".scrollIntoView(), "+top)
	for i := range 24 {
		f.Say("scout", fmt.Sprintf("Note %d.", i))
	}
	b.see(".exchange", "Note 23.")
	b.see(".exchange", "The agent answers one message at a time")
	require.InDelta(t, before, eval[int](b, top), 2)
	require.Equal(t, "upon", eval[string](b, "getSelection().toString()"))

	b.do(chromedp.Reload())
	b.see(".exchange", "Note 23.")
	require.Equal(t, 20, eval[int](b, "document.querySelectorAll('.exchange').length"))
	b.click("button", "Show older")
	b.see(".exchange", "Tell a story")
	b.resize(1280, 800)
	for left := 23; left >= 0; left-- {
		b.click(".exchange button", "Cancel")
		b.await(fmt.Sprintf("document.querySelectorAll('.asked .button:not(.danger)').length === %d", left))
	}
	b.click(".exchange button", "Stop")
	require.Equal(t, "⏹️", f.Outcome(story))
	b.see(".exchange", "Stopped by operator")

	thread := f.Discord.Owner().StartThread("scout", "side-plan")
	require.Equal(t, "✅", f.Outcome(f.Say(thread.ID, "In the thread.")))
	b.see(".conversations", "#side-plan")
	b.seeNo(".exchange", "In the thread")
	b.click(".conversations a", "#side-plan")
	b.see(".answer", "You said: In the thread.")
	b.seeNo(".exchange", "Tell a story")
}

//go:build slow

package dashboard_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// tabTo presses Tab until the focus is on an element.
func (b *browser) tabTo(selector, text string) {
	b.t.Helper()
	b.see(selector, text)
	for range 60 {
		b.do(chromedp.KeyEvent(kb.Tab))
		if eval[bool](b, "document.activeElement === "+find(selector, text)) {
			return
		}
	}
	require.Fail(b.t, "Tab does not reach "+selector, text)
}

func TestNoTapLandsOnTheWrongThing(t *testing.T) {
	goOn := make(chan struct{})
	story := "It began. " + strings.Repeat("Then more happened.\n\n", 40) + "The end."
	f, b := serve(t, harness.Options{Script: func(_ context.Context, r simmodel.Request) simmodel.Reply {
		if r.Said() != "Tell a story." {
			return simmodel.Hang()
		}
		return simmodel.Say(story).ThenHang().InChunks(100, func(ctx context.Context, piece int) {
			if piece == 1 {
				select {
				case <-goOn:
				case <-ctx.Done():
				}
			}
		})
	}})
	f.NewAgent("scout", "sandboxed")
	f.NewAgent("shop", "sandboxed")
	first := f.Say("scout", "Tell a story.")
	b.resize(390, 844)
	b.visit("#/agents/scout", "scout")
	b.see(".answer", "It began.")
	place := "JSON.stringify(" + find(".exchange button", "Stop") + ".getBoundingClientRect())"
	before := eval[string](b, place)
	close(goOn)
	b.see(".answer", "The end.")
	require.Equal(t, before, eval[string](b, place), "Stop stays put while the answer grows")

	second := f.Say("shop", "Go on for ever.")
	b.visit("#/", "Overview")
	b.await("document.querySelectorAll('.queue .danger').length === 2")
	// The page taps again by itself, as soon as the other agent's Stop is under the finger.
	eval[bool](b, `addEventListener('click', ({ x, y, target }) => new MutationObserver((_, observer) => {
		const next = document.elementFromPoint(x, y).closest('.queue .danger');
		if (!next || target.isConnected) return;
		observer.disconnect();
		next.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, detail: 1 }));
	}).observe(document.body, { childList: true, subtree: true }), { once: true }), true`)
	b.click(".queue button", "Stop")
	b.see(".toast", "nothing was done")
	require.Equal(t, "⏹️", f.Outcome(first))
	b.see(".queue li:has(.danger)", "Go on for ever.")

	b.click(".queue button", "Stop")
	require.Equal(t, "⏹️", f.Outcome(second))
}

func TestAButtonThatAPersonRevealsWorksAtOnce(t *testing.T) {
	f, b := serve(t, harness.Options{})
	f.NewAgent("scout", "sandboxed")
	f.Command("scout", "plan", simdiscord.Args{"text": "Add a cart."})
	b.visit("#/agents/scout", "scout")
	b.see(".post button", "Revise")
	// The page notes the button's state as it appears, so the test's own speed does not matter.
	eval[bool](b, `new MutationObserver(() => {
		const button = document.querySelector('.post form button:not([type=button])');
		if (button) window.guarded ??= button.hasAttribute('data-moved');
	}).observe(document.body, { childList: true, subtree: true }), true`)
	b.click(".post button", "Revise")
	b.see(".post form button", "")
	require.Equal(t, "false", eval[string](b, "String(window.guarded)"))
}

func TestTheOverviewOfABusyDayByKeyboard(t *testing.T) {
	f, b := serve(t, harness.Options{Settings: "daily_budget: {runs: 1}\n"})
	f.NewAgent("scout", "sandboxed")
	f.NewAgent("shop", "sandboxed")
	long := f.Say("scout", "The long one. "+simmodel.Steps(simmodel.Hang()))
	b.see(".queue li:has(.danger)", "The long one.")
	f.Ask("shop", "The short one.")
	for i := range 13 {
		f.Say("scout", fmt.Sprintf("Note %d.", i))
	}
	b.see("button", "Show 8 more")
	b.see("[aria-label=Finished]", "The short one.")
	b.see(".notice", "The daily budget of shop is used up")
	b.requireAccessible()
	b.requireFitsAPhone()

	b.do(chromedp.Reload())
	b.tabTo("button", "Skip to content")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await("document.activeElement.matches('main')")
	b.tabTo("button", "Show 8 more")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see(".queue", "Note 12.")
	for i := range 13 {
		note := fmt.Sprintf("Note %d.", i)
		b.tabTo(".queue .row", note)
		b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
		b.seeNo(".queue", note)
		require.True(t, eval[bool](b, "document.activeElement.matches('.queue')"), "the focus stays in the list, and on no other button")
	}
	b.see("[aria-label=Finished] li:first-child", "Cancelled before it ran")
	b.tabTo(".queue button", "Stop")
	b.do(chromedp.KeyEvent(kb.Enter))
	require.Equal(t, "⏹️", f.Outcome(long))
	b.see("[aria-label=Finished] li:first-child", "The long one.")
	b.do(chromedp.Reload())
	b.tabTo("button", "Show older")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see("[aria-label=Finished] li:last-child", "The short one.")

	b.tabTo(".tabs a", "Agents")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see(".agent .badge", "Over budget")
	require.True(t, eval[bool](b, "document.activeElement.matches('main')"))
	b.requireAccessible()
	b.visit("#/nowhere", "Not found")
	b.requireAccessible()
}

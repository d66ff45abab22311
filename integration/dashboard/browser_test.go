//go:build slow || picture

// Package dashboard_test uses the dashboard in Chromium, as a person would.
package dashboard_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/chromium"
)

// maxWait bounds each wait. It is long because a first run builds images.
const maxWait = 5 * time.Minute

// trackAddress sets window.leaving while the address has changed and the old page is still drawn.
// Nothing waits for or clicks on that page, since it may hold the same words as the next.
const trackAddress = `navigation.addEventListener('navigate', (event) => window.leaving ||= event.hashChange);
	addEventListener('hashchange', () => window.leaving = false);`

var loginLink = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/#login=\w+`)

// A browser is a Chromium of its own with one tab. When the test ends, it must have asked no
// origin but the dashboard's, and have had no error but those that were expected.
type browser struct {
	t      *testing.T
	ctx    context.Context
	origin string

	mu       sync.Mutex
	requests []string
	errors   []string
	expected []string
}

func openBrowser(t *testing.T, link string) *browser {
	t.Helper()
	require.Regexp(t, loginLink, link)
	b := &browser{t: t, origin: loginLink.FindStringSubmatch(link)[1]}
	t.Cleanup(b.assertNoViolations)
	ctx := chromium.Start(t)
	b.ctx = ctx
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			b.note(&b.requests, sent.Request.URL)
		}
	}))
	console := chromedp.Console(ctx)
	go func() {
		for message, err := range console {
			if err == nil && slices.Contains([]chromedp.ConsoleType{"error", "warning", chromedp.ConsoleException}, message.Type) {
				b.note(&b.errors, message.Text+" at "+message.URL)
			}
		}
	}()
	_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: trackAddress})
	require.NoError(t, err)
	b.resize(1280, 800)
	b.prefer("light")
	b.do(chromedp.Navigate(loginLink.FindString(link)))
	return b
}

func (b *browser) note(list *[]string, line string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*list = append(*list, line)
}

// expectError allows console errors that match, such as Chromium's own note of a refused request.
func (b *browser) expectError(pattern string) { b.note(&b.expected, pattern) }

func (b *browser) assertNoViolations() {
	b.mu.Lock()
	defer b.mu.Unlock()
	assert.NotEmpty(b.t, b.requests)
	for _, url := range b.requests {
		assert.True(b.t, strings.HasPrefix(url, b.origin+"/"), "the page asked for %s", url)
	}
	assert.Empty(b.t, slices.DeleteFunc(b.errors, func(text string) bool {
		return slices.ContainsFunc(b.expected, func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) })
	}), "errors in the console")
}

func run[T any](b *browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, maxWait)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		require.NoError(b.t, err, "%s, while the page says:\n%.3000s", what, shown)
	}
	return result
}

func eval[T any](b *browser, expression string) T {
	b.t.Helper()
	return run(b, expression, chromedp.Evaluate[T](expression))
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, "using the page", chromedp.Steps(steps...))
}

func (b *browser) await(condition string) {
	b.t.Helper()
	run(b, "waiting for "+condition, chromedp.Poll[chromedp.Void]("!window.leaving && ("+condition+")",
		chromedp.WithPollingInterval(50*time.Millisecond), chromedp.WithPollingTimeout(0)))
}

// find is the script for the first element that matches a selector and holds a text.
func find(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q))", selector, text)
}

func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.await("!!" + find(selector, text))
}

func (b *browser) seeNo(selector, text string) {
	b.t.Helper()
	b.await("!" + find(selector, text))
}

// click presses the mouse on an element, once that would be what gets the click.
// If the page shifts or is redrawn under the press, so that the element gets no click, the press is made again.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	for landed := false; !landed; {
		point := b.aim(selector, text)
		b.do(chromedp.MouseClickXY(point[0], point[1]))
		landed = eval[bool](b, "window.aiming.abort(), window.landed")
	}
}

func (b *browser) aim(selector, text string) [2]float64 {
	b.t.Helper()
	return run(b, "clicking "+text, chromedp.Poll[[2]float64](`(() => {
		const element = `+find(selector, text)+`;
		if (window.leaving || !element || element.closest('[data-moved], [aria-disabled=true]')) return false;
		element.scrollIntoView({ block: 'center' });
		const box = element.getBoundingClientRect(), point = [box.x + box.width / 2, box.y + box.height / 2];
		if (!element.contains(document.elementFromPoint(...point))) return false;
		window.landed = false, window.aiming = new AbortController();
		addEventListener('click', (event) => {
			window.landed = element.contains(event.target) && !element.closest('[data-moved]');
			if (!window.landed) event.preventDefault(), event.stopPropagation();
		}, { capture: true, once: true, signal: aiming.signal });
		return point;
	})()`, chromedp.WithPollingTimeout(0)))
}

// visit follows a link within the dashboard, and waits for the page with this title.
func (b *browser) visit(path, title string) {
	b.t.Helper()
	eval[string](b, fmt.Sprintf("location.hash = %q", path))
	b.see("h1", title)
}

func (b *browser) resize(width, height int64) {
	b.t.Helper()
	var options []chromedp.EmulateViewportOption
	if width < 600 {
		options = append(options, chromedp.EmulateMobile, chromedp.EmulateTouch)
	}
	b.do(chromedp.EmulateViewport(width, height, options...))
}

// prefer sets the system's colour scheme.
func (b *browser) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(b.t, err)
}

//go:build slow

package preview_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/chromium"
	"github.com/disclaw/disclaw/integration/internal/harness"
)

var album = flag.String("album", "", "a folder for screenshots of the phone")

const phoneWidth, phoneHeight = 390, 844

// A phone is a Chromium with a phone's screen.
type phone struct {
	t   *testing.T
	ctx context.Context

	mu     sync.Mutex
	errors []string
}

func newPhone(t *testing.T) *phone {
	p := &phone{t: t, ctx: chromium.Start(t)}
	require.NoError(t, chromedp.Do(p.ctx, chromedp.EmulateViewport(phoneWidth, phoneHeight, chromedp.EmulateMobile, chromedp.EmulateTouch)))
	console := chromedp.Console(p.ctx)
	go func() {
		for message, err := range console {
			if err == nil && (message.Type == "error" || message.Type == chromedp.ConsoleException) {
				p.mu.Lock()
				p.errors = append(p.errors, message.Text+" at "+message.URL)
				p.mu.Unlock()
			}
		}
	}()
	return p
}

func (p *phone) consoleErrors() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.errors
}

// onPhone tries an action until it works, since a page that is replaced meanwhile makes it fail.
func onPhone[T any](p *phone, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, time.Minute)
	defer cancel()
	for {
		result, err := chromedp.Run(ctx, action)
		if err == nil {
			return result
		}
		if ctx.Err() != nil {
			shown, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			require.NoError(p.t, err, "%s, while the page says:\n%.2000s\nThe console's errors: %q", what, shown, p.consoleErrors())
		}
		harness.Pause(50 * time.Millisecond)
	}
}

func (p *phone) open(link string) {
	p.t.Helper()
	onPhone(p, "opening "+link, chromedp.Navigate(link))
}

func (p *phone) await(condition string) {
	p.t.Helper()
	onPhone(p, "waiting for "+condition, chromedp.Poll[chromedp.Void](condition, chromedp.WithPollingInterval(50*time.Millisecond), chromedp.WithPollingTimeout(0)))
}

func (p *phone) see(text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("document.body?.innerText.includes(%q)", text))
}

func (p *phone) tap(selector string) {
	p.t.Helper()
	point := onPhone(p, "finding "+selector, chromedp.Evaluate[[2]float64](fmt.Sprintf(
		"(({ x, y, width, height }) => [x + width / 2, y + height / 2])(document.querySelector(%q).getBoundingClientRect())", selector)))
	onPhone(p, "tapping "+selector, chromedp.MouseClickXY(point[0], point[1]))
}

func (p *phone) screenshot(name string) {
	p.t.Helper()
	if *album != "" {
		require.NoError(p.t, os.WriteFile(filepath.Join(*album, name+".png"), onPhone(p, "a screenshot", chromedp.CaptureScreenshot()), 0o644))
	}
}

//go:build picture

package dashboard_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

var album = flag.String("album", "", "a folder for pictures of every page, at two sizes and in both themes")

// TestPictures takes the manual's pictures from `disclaw demo --dashboard`.
func TestPictures(t *testing.T) {
	demo := harness.NewFixture(t, harness.Options{}).Launch([]string{"demo", "--dashboard"}, "DISCLAW_LISTEN=127.0.0.1:0")
	demo.AwaitOutput("#login=")
	b := openBrowser(t, demo.Output())
	b.see(".question", "rm -rf build")
	b.see(".question", "Who is the announcement for?")
	b.resize(1200, 800)
	keep(b, "dashboard.png")
	fix := eval[string](b, find(".row", "a cent short")+".hash")
	b.visit(fix+"/review", "")
	b.see(".diff-row.added", "")
	b.resize(1200, 640)
	keep(b, "dashboard-review.png")
	if *album != "" {
		takePictures(b, fix)
	}
	b.resize(1200, 800)
	b.prefer("dark")
	b.visit("#/usage", "Usage")
	b.do(chromedp.Focus(chromedp.CSS(".plot")), chromedp.KeyEvent(kb.ArrowLeft), chromedp.Blur(chromedp.CSS(".plot")))
	b.resize(1200, 640)
	keep(b, "dashboard-usage.png")
	if *album != "" {
		b.click("[aria-label='Log out']", "")
		b.see("h1", "Log in")
		takePicturesOf(b, "logged-out")
	}
}

func keep(b *browser, name string) {
	picture := run(b, name, chromedp.CaptureScreenshot())
	require.Less(b.t, len(picture), 150_000)
	require.NoError(b.t, os.WriteFile(filepath.Join("../../docs/images", name), picture, 0o644))
}

func takePictures(b *browser, fix string) {
	require.NoError(b.t, os.MkdirAll(*album, 0o755))
	for _, page := range []struct{ name, path, loaded string }{
		{"overview", "#/", ".queue"},
		{"shop", "#/agents/shop", ".exchange"},
		{"agents", "#/agents", "main a[href='#/agents/scout']"},
		{"scout", "#/agents/scout", ".exchange"},
		{"review", fix + "/review", ".diff-row"},
		{"message", fix, ".exchange"},
		{"files", "#/agents/shop/files", ".files .row"},
		{"file", "#/agents/shop/files?path=cart.py", ".source"},
		{"search", "#/search?q=cent", ".hits"},
		{"usage", "#/usage", ".plot"},
	} {
		b.visit(page.path, "")
		b.see(page.loaded, "")
		takePicturesOf(b, page.name)
	}
}

func takePicturesOf(b *browser, name string) {
	for _, width := range []int64{1280, 390} {
		b.resize(width, 800)
		b.resize(width, eval[int64](b, "document.documentElement.scrollHeight"))
		for _, scheme := range []string{"light", "dark"} {
			b.prefer(scheme)
			file := filepath.Join(*album, fmt.Sprintf("%s-%d-%s.png", name, width, scheme))
			require.NoError(b.t, os.WriteFile(file, run(b, file, chromedp.CaptureScreenshot()), 0o644))
		}
	}
}

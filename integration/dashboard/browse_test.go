//go:build slow

package dashboard_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestFilesAreBrowsedShownAndSavedButNeverRun(t *testing.T) {
	f, b := serve(t, harness.Options{})
	f.NewAgent("scout", "sandboxed")
	const page, oddName = "<!doctype html>\n<script>document.title = 'ran'</script>\n", "a+b #1 & c.html"
	red, picture := image.NewRGBA(image.Rect(0, 0, 900, 300)), bytes.Buffer{}
	draw.Draw(red, red.Rect, image.NewUniform(color.RGBA{R: 200, A: 255}), image.Point{}, draw.Src)
	require.NoError(t, png.Encode(&picture, red))
	f.WriteFile(f.Path("scout", "site/"+oddName), page)
	f.WriteFile(f.Path("scout", "site/chart.png"), picture.String())
	f.WriteFile(f.Path("scout", "site/long.txt"), strings.Repeat("line\n", 2000)+"the end\n")
	require.NoError(t, os.Symlink("chart.png", f.Path("scout", "site/link")))
	for i := range 201 {
		f.WriteFile(f.Path("scout", fmt.Sprintf("site/many/%03d", i)), "")
	}

	b.visit("/agents/scout", "scout")
	b.click("main a", "Files")
	b.click("a.row", "site/")
	b.see(".row.refused", "holds a link")
	b.requireFitsAPhone()
	b.requireAccessible()

	b.click("a.row", oddName)
	b.see(`.source [data-line="2"]`, "<script>document.title = 'ran'</script>")
	b.see(".source [class^=token-]", "script")
	downloads := t.TempDir()
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads})
	require.NoError(t, err)
	b.click("button", "Download")
	f.Await("the download", func() bool {
		saved, _ := os.ReadFile(filepath.Join(downloads, oddName))
		return string(saved) == page
	})
	require.Equal(t, "Files of scout · DisClaw", eval[string](b, "document.title"))
	b.requireFitsAPhone()
	b.requireAccessible()

	b.click(".trail a", "site")
	b.click("a.row", "chart.png")
	b.await("document.querySelector('canvas:not([hidden])')?.getContext('2d').getImageData(899, 299, 1, 1).data[0] === 200")
	b.requireFitsAPhone()

	b.click(".trail a", "site")
	b.click("a.row", "long.txt")
	b.click("button", "Show more lines")
	b.see(`.source [data-line="2001"]`, "the end")

	b.click(".trail a", "site")
	b.click("a.row", "many/")
	b.click("button", "200 of 201")
	b.see("a.row bdi", "200")
}

func TestASearchMarksItsMatchesAndLeadsToTheMessage(t *testing.T) {
	f, b := serve(t, harness.Options{})
	for _, name := range []string{"scout", "coder"} {
		f.NewAgent(name, "sandboxed")
		f.Ask(name, simmodel.Steps(simmodel.Say("The <b>café</b> is in src/menu.go, says "+name+".")))
	}
	b.click("nav a", "Search")
	b.click("input[type=search]", "")
	b.do(chromedp.KeyEvent("cafe src/menu"))
	b.click("button", "Search")
	b.see("[role=status]", "2 messages")
	b.see("mark", "café")
	b.see("mark", "src/menu")
	b.see(".hits p", "<b>café</b>")
	b.requireFitsAPhone()
	b.requireAccessible()

	eval[bool](b, "Object.assign(document.querySelector('main select'), { value: 'scout' }).dispatchEvent(new Event('change'))")
	b.see("[role=status]", "1 message")
	b.click(".hits a", "says scout")
	b.see(".markdown", "says scout")
	eval[bool](b, "history.back(), true")
	b.see("[role=status]", "1 message")
	require.Equal(t, "cafe src/menu", eval[string](b, "document.querySelector('input[type=search]').value"))
}

//go:build slow

package developer_test

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// screenshotPage is green only at a phone's width and once its script has run. Its heading needs a font, and its
// form makes Chromium ask its maker how to fill it in.
const screenshotPage = `<!doctype html>
<style>body { background: red } @media (max-width: 400px) { .ready { background: #22aa77 } }</style>
<h1 style="color: blue">Sign in</h1>
<form style="opacity: 0"><input name="email"><input name="address"><input type="password"><textarea>helo</textarea></form>
<script>setTimeout(() => document.body.className = "ready", 1000)</script>`

func TestAgentInstallsChromiumAndPostsAScreenshotOfItsPreview(t *testing.T) {
	t.Parallel()
	const (
		shot    = "/tmp/page.png"
		command = "chromium --headless --screenshot=" + shot + " --window-size=390,844 --virtual-time-budget=5000 http://localhost:"
	)
	type preview struct {
		Command string `json:"command"`
		Port    int    `json:"port"`
	}
	afterInstall := []simmodel.Reply{
		simmodel.Call("mcp__disclaw__start_preview", preview{"python3 -m http.server 5173", 5173}),
		simmodel.Call("Bash", map[string]string{"command": command + "5173 2>&1 | grep -v dbus"}),
		simmodel.Call("Read", harness.File{Path: shot}),
		simmodel.Call("mcp__disclaw__send_file", map[string]string{"path": shot}),
		simmodel.EchoResults(),
	}
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout, Script: func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if strings.Contains(r.Prompt(), "Continue where you left off") {
			return afterInstall[r.Step()]
		}
		return simmodel.FollowSteps(ctx, r)
	}})
	f.Serve()
	f.NewAgent(agent, "developer")
	f.WriteFile(f.Path(agent, "index.html"), screenshotPage)

	exchange := f.Begin(agent, simmodel.Steps(simmodel.Call("mcp__disclaw__request_packages", map[string][]string{"packages": {"chromium"}})))
	exchange.Click("chromium", "Install")
	// This also requires that Chromium raised no question about a host.
	answer, receipt := exchange.End("✅")
	require.NotContains(t, receipt, "changed")

	var posted []simdiscord.File
	for _, post := range f.Discord.BotMessages(agent) {
		posted = append(posted, post.Files...)
	}
	at := slices.IndexFunc(posted, func(file simdiscord.File) bool { return file.Name == "page.png" })
	require.GreaterOrEqual(t, at, 0, answer)
	requireScreenshot(t, posted[at].Data)

	requests := f.Model.Requests()
	last := requests[len(requests)-1]
	require.True(t, requests[0].Contains(command+"PORT"), "the model is told the command")
	var read []simmodel.Image
	for _, message := range last.Messages {
		for _, result := range message.Content {
			for _, block := range result.Content {
				if block.Source != nil {
					read = append(read, *block.Source)
				}
			}
		}
	}
	require.Len(t, read, 1)
	requireScreenshot(t, read[0].Data)
	require.NoDirExists(t, f.Path(agent, ".disclaw/home/.cache/chromium-headless"))
}

func requireScreenshot(t *testing.T, data []byte) {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	require.Equal(t, image.Pt(390, 844), picture.Bounds().Size())
	pixels := map[color.Color]int{}
	for y := range 844 {
		for x := range 390 {
			pixels[color.RGBAModel.Convert(picture.At(x, y))]++
		}
	}
	require.Greater(t, pixels[color.RGBA{R: 0x22, G: 0xaa, B: 0x77, A: 0xff}], 390*800, "the page's background")
	require.Greater(t, pixels[color.RGBA{B: 0xff, A: 0xff}], 200, "its heading")
}

//go:build picture

// Package picture_test takes the README's picture. Only Discord and the model's words are scripted.
package picture_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/internal/sim/simpage"
)

const (
	agent   = "shop"
	picture = "../../docs/images/channel.png"

	request   = "Prices come out a cent short. Fix that, and clear out the old build."
	followUp  = "Now try every price up to $100 million."
	faulty    = "def cents(price):\n    return int(price * 100)\n"
	sample    = `python -c "from cart import cents; print(cents(19.99), cents(0.29))"`
	longCheck = "from cart import cents\nassert all(cents(n / 100) == n for n in range(10**10 + 1))\n"
	answer    = "`int()` cut the fraction off, so I round now:\n```python\ndef cents(price):\n    return round(price * 100)\n```\n" +
		"| Price | Before | After |\n|--:|--:|--:|\n| 19.99 | 1998 | **1999** |\n| 0.29 | 28 | **29** |\n\nThe old build is gone."
)

func bash(command string) simmodel.Reply {
	return simmodel.Call("Bash", map[string]string{"command": command})
}

func paceLikeAModel(context.Context, int) { harness.Pause(250 * time.Millisecond) }

func script(_ context.Context, r simmodel.Request) simmodel.Reply {
	steps := []simmodel.Reply{
		bash(sample), bash("sed -i s/int/round/ cart.py"), bash(sample), bash("rm -rf build"),
		simmodel.Say(answer).InChunks(16, paceLikeAModel),
	}
	if strings.Contains(r.Said(), followUp) {
		steps = []simmodel.Reply{
			simmodel.Call("Write", harness.File{Path: "/workspace/check.py", Content: longCheck}),
			simmodel.Together(simmodel.Say("That is ten billion prices, so it will take a while."), bash("python check.py")),
		}
	}
	return steps[min(r.Step(), len(steps)-1)]
}

func TestPicture(t *testing.T) {
	f := harness.NewFixture(t, harness.Options{Script: script, Discord: simdiscord.Options{RateLimits: true}})
	f.Serve()
	f.NewAgent(agent, "developer")
	f.WriteFile(f.Path(agent, "cart.py"), faulty)
	f.WriteFile(f.Path(agent, "build/orders.db"), "old")
	f.WriteFile(f.Path(agent, ".gitignore"), "build")
	// The files must be the agent's own, also when root takes the picture.
	if os.Geteuid() == 0 {
		require.NoError(t, exec.Command("chown", "-R", "--reference", f.Path(agent, ""), f.Path(agent, "")).Run())
	}

	exchange := f.Begin(agent, request)
	exchange.Click("rm -rf build", "Allow once")
	exchange.End("✅")
	// What the scripted answer claims must be what happened.
	requests := f.Model.Requests()
	results := requests[len(requests)-1].Results()
	require.Contains(t, results[0].Text, "1998 28")
	require.Contains(t, results[2].Text, "1999 29")
	require.NoDirExists(t, f.Path(agent, "build"))

	f.Say(agent, followUp)
	f.Await("the status line", func() bool {
		return slices.ContainsFunc(f.Discord.BotMessages(agent), func(post simdiscord.Message) bool {
			return strings.Contains(post.Content, "python check.py") && len(post.Buttons) == 1
		})
	})
	var page bytes.Buffer
	require.NoError(t, simpage.Draw(&page, f.Discord, agent))
	f.Command(agent, "stop", nil)

	var file bytes.Buffer
	require.NoError(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&file, trim(t, screenshot(t, page.Bytes()))))
	require.Less(t, file.Len(), 200_000)
	require.NoError(t, os.WriteFile(picture, file.Bytes(), 0o644))
}

const scale = 2

func screenshot(t *testing.T, page []byte) image.Image {
	dir := t.TempDir()
	source, shot := filepath.Join(dir, "channel.html"), filepath.Join(dir, "channel.png")
	require.NoError(t, os.WriteFile(source, page, 0o644))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server",
		"--hide-scrollbars", "--disable-lcd-text", "--window-size=600,1600", fmt.Sprint("--force-device-scale-factor=", scale),
		"--user-data-dir=" + filepath.Join(dir, "profile"), "--screenshot=" + shot,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	output, err := exec.CommandContext(t.Context(), "chromium", append(args, "file://"+source)...).CombinedOutput()
	require.NoError(t, err, string(output))
	data, err := os.ReadFile(shot)
	require.NoError(t, err)
	decoded, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	return decoded
}

// trim cuts the window down to the page.
func trim(t *testing.T, shot image.Image) image.Image {
	const width, margin = simpage.Width * scale, 16 * scale
	height := shot.Bounds().Dy()
	background := shot.At(0, height/2)
	isEmpty := func(y int) bool {
		for x := range width {
			if shot.At(x, y) != background {
				return false
			}
		}
		return true
	}
	for height > 0 && isEmpty(height-1) {
		height--
	}
	require.Less(t, height+margin, shot.Bounds().Dy(), "the page is longer than the window")
	return shot.(interface {
		SubImage(image.Rectangle) image.Image
	}).SubImage(image.Rect(0, 0, width, height+margin))
}

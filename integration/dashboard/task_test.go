//go:build slow

package dashboard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// pickFile presses Attach, and chooses a file once Chromium has opened its picker.
func (b *browser) pickFile(name, content string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), name)
	require.NoError(b.t, os.WriteFile(path, []byte(content), 0o600))
	opened := make(chan struct{}, 1)
	require.NoError(b.t, chromedp.Listen(b.ctx, func(event any) {
		if _, ok := event.(*page.EventFileChooserOpened); ok && len(opened) == 0 {
			opened <- struct{}{}
		}
	}))
	_, err := chromedp.Call(b.ctx, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	require.NoError(b.t, err)
	b.click(".composer button", "Attach")
	select {
	case <-opened:
	case <-time.After(maxWait):
		require.FailNow(b.t, "Attach opened no picker")
	}
	b.do(chromedp.SetUploadFiles(chromedp.CSS(".composer input[type=file]"), []string{path}))
	b.see(".composer li", name)
}

func TestATaskStartsWithAPickedFileIsContinuedAndTakesALongText(t *testing.T) {
	host := harness.NewGitHost(t)
	app := host.Add("app", map[string]string{"cart.py": cartSource})
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: unhurried + fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", host.URL)})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	f.Serve()
	f.Command(harness.Management, "new-agent", simdiscord.Args{"name": "shop", "profile": "developer", "repo": app})
	modelRead := func(text string) bool {
		return slices.ContainsFunc(f.Model.Requests(), func(r simmodel.Request) bool { return r.Contains(text) })
	}
	b := openBrowser(t, newLink(f))
	b.see("h1", "Overview")
	b.visit("#/agents/shop", "shop")

	b.fill(".composer textarea", "Round the prices\n"+simmodel.Steps(
		simmodel.Call("Bash", map[string]string{"command": "find /workspace -name '*prices.txt' -exec cat {} +"}),
		simmodel.Call("Bash", map[string]string{"command": "tail -f /dev/null"})))
	b.fill(".composer select", "task")
	b.pickFile("prices.txt", "tea is 3")
	b.click(".composer button", "Send")
	b.await("location.hash !== '#/agents/shop'")
	thread := eval[string](b, `location.hash.match(/\d{6,}/)[0]`)
	awaitPost(f, "shop", "<#"+thread+">\n📎 `prices.txt`")
	f.Await("the agent to read the file", func() bool { return modelRead("tea is 3") })

	b.click(".exchange button", "Stop")
	b.click(".post button", "Continue")
	b.see(".answer", "You said: Continue where you left off")
	b.seeNo(".post button", "Continue")
	awaitPost(f, thread, "You said: Continue where you left off")

	long := "First, " + strings.Repeat("déjà vu, ", 600) + "and last."
	b.fill(".composer textarea", long)
	b.click(".composer button", "Send")
	b.see(".answer", "You said: First, ")
	require.True(t, modelRead(long), "the agent reads all of it")
	awaitPost(f, thread, "📎 `message.txt`")
}

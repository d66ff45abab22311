//go:build bench && linux

package bench_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/chromium"
	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/integration/internal/vite"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const modules = 200

func TestPreview(t *testing.T) {
	const agent = "coder"
	b := serve(t, "", nil)
	b.NewAgent(agent, "developer")
	b.writeModules(b.Path(agent, ""))
	b.Ask(agent, simmodel.Steps(vite.StartPreview(), simmodel.EchoResults()))
	browser := chromium.Start(t)
	require.NoError(t, chromedp.Do(browser, chromedp.Navigate(b.PreviewLink(b.Discord.Owner(), agent))))
	previewURL, err := chromedp.Run(browser, chromedp.Location())
	require.NoError(t, err)

	var preview, direct samples
	contenders := []struct {
		url   string
		times *samples
	}{{previewURL, &preview}, {b.serveDirectly(agent), &direct}}
	// Reporting each request to the test would slow both alike, and so flatter the ratio.
	_, err = chromedp.Call(browser, network.Disable, cdp.Empty{})
	require.NoError(t, err)
	order := rand.New(rand.NewPCG(1, 1))
	for round := range unmeasured + rounds(t) {
		if round == unmeasured {
			preview, direct = nil, nil
		}
		for _, i := range order.Perm(len(contenders)) {
			*contenders[i].times = append(*contenders[i].times, loadPage(t, browser, contenders[i].url))
		}
	}

	r, ratio := preview.row("A page of 200 modules, through a preview"), preview.over(direct)
	r.ratio, r.must, r.aim, r.verdict = fmt.Sprintf("%.2f × direct", ratio), "1.5 × direct", "1.2 × direct", verdict(ratio <= 1.5, ratio <= 1.2)
	table.add(r, direct.row("A page of 200 modules, directly from Vite with no sandbox"))
}

// writeModules makes a Vite project whose page imports a tree of modules of about 2 KB, four from each.
func (b *bot) writeModules(folder string) {
	vite.Copy(b.T, folder)
	for i := range modules {
		var imports, sum strings.Builder
		for child := 4*i + 1; child <= 4*i+4 && child < modules; child++ {
			fmt.Fprintf(&imports, "import m%d from './%[1]d.js'\n", child)
			fmt.Fprintf(&sum, " + m%d", child)
		}
		b.WriteFile(filepath.Join(folder, "modules", fmt.Sprint(i, ".js")),
			fmt.Sprintf("%sexport const text = %q\nexport default 1%s\n", &imports, strings.Repeat(fmt.Sprint("module ", i, " "), 180), &sum))
	}
	b.WriteFile(filepath.Join(folder, "index.html"), `<!doctype html><link rel="icon" href="data:,"><body><script type="module">
		import count from '/modules/0.js'
		const milliseconds = performance.now()
		// A module from the cache, or one that the server only confirmed, transfers less than its body.
		const fetched = performance.getEntriesByType('resource').filter((e) => e.name.includes('/modules/') && e.transferSize > e.encodedBodySize + 299 && e.encodedBodySize > 0).length
		window.load = { milliseconds, count, fetched }
	</script>`)
}

// serveDirectly runs a copy of the project with the Node.js of the agent's preview, but with no container. It returns the address.
func (b *bot) serveDirectly(agent string) string {
	// Nothing else listens in the benchmark's network namespace.
	const port = "5173"
	folder, node := b.T.TempDir(), filepath.Join(b.T.TempDir(), "node")
	b.writeModules(folder)
	harness.Docker(b.T, "cp", b.Containers(agent)[0]+":/usr/local/bin/node", node)
	cmd := exec.CommandContext(b.T.Context(), node, "node_modules/vite/bin/vite.js", "--host=127.0.0.1", "--port="+port, "--strictPort")
	cmd.Dir, cmd.Env, cmd.Stderr = folder, []string{"HOME=" + folder, "NO_COLOR=1"}, os.Stderr
	output, err := cmd.StdoutPipe()
	require.NoError(b.T, err)
	require.NoError(b.T, cmd.Start())
	b.T.Cleanup(func() { _ = cmd.Wait() }) // the test's end kills it

	url := "http://127.0.0.1:" + port + "/"
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), url) {
			return url
		}
	}
	require.Fail(b.T, "Vite ended before it listened")
	return ""
}

// loadPage returns the browser's own time from the start of a navigation until every module has run.
func loadPage(t *testing.T, browser context.Context, url string) time.Duration {
	ctx, cancel := context.WithTimeout(browser, time.Minute)
	defer cancel()
	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate("about:blank")))
	_, err := chromedp.Call(ctx, network.ClearBrowserCache, cdp.Empty{})
	require.NoError(t, err)
	waitForQuiet(t)
	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate(url)))
	load, err := chromedp.Run(ctx, chromedp.Poll[struct {
		Milliseconds float64 `json:"milliseconds"`
		Count        int     `json:"count"`
		Fetched      int     `json:"fetched"`
	}]("window.load"))
	require.NoError(t, err)
	require.Equal(t, modules, load.Count, "modules that ran")
	require.Equal(t, modules, load.Fetched, "modules that %s sent whole", url)
	return time.Duration(load.Milliseconds * float64(time.Millisecond))
}

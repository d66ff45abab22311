//go:build slow

package dashboard_test

import (
	"os"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

// Without preload, axe would fetch the stylesheets again.
const runAxe = `window.violations = undefined, axe.run({ preload: false, resultTypes: ['violations'] }).then(
	({ violations }) => violations.flatMap(({ id, nodes }) => nodes.map((node) => id + ': ' + node.html.slice(0, 160) + ' ' + node.failureSummary)),
	(error) => [String(error)],
).then((found) => window.violations = found), true`

// requireAccessible runs axe's checks on the page as it is, on a phone and a desktop, in both themes.
// It leaves the browser at 1280 by 800 and light.
func (b *browser) requireAccessible() {
	b.t.Helper()
	b.awaitLoaded()
	if !eval[bool](b, "'axe' in window") {
		source, err := os.ReadFile(harness.Tool(b.t, "axe", "node_modules/axe-core/axe.min.js"))
		require.NoError(b.t, err)
		run(b, "loading axe", chromedp.Evaluate[bool](string(source)+"\n;true"))
	}
	for _, size := range [][2]int64{{390, 844}, {1280, 800}} {
		b.resize(size[0], size[1])
		for _, scheme := range []string{"dark", "light"} {
			b.prefer(scheme)
			eval[bool](b, runAxe)
			b.await("!!window.violations")
			require.Empty(b.t, eval[[]string](b, "violations"), "%s at a width of %d, %s", eval[string](b, "location.hash"), size[0], scheme)
		}
	}
}

//go:build bench && linux

package bench_test

import (
	"context"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/chromium"
	"github.com/disclaw/disclaw/integration/internal/harness"
)

func TestReview(t *testing.T) {
	const agent = "coder"
	// There are more turns than the server keeps reviews, so each is worked out anew.
	turns := []struct {
		name         string
		files, lines int
		times        samples
	}{{"200 lines", 1, 200, nil}, {"20,000 lines in one file", 1, 20_000, nil}, {"20,000 lines in 100 files", 100, 200, nil}, {"20,000 lines in 1,000 files", 1000, 20, nil}}
	b := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: "user_messages_per_minute: 0\n"})
	b.Serve().AwaitOutput(sandboxProved)
	b.NewAgent(agent, "developer")
	for i, turn := range turns {
		b.Ask(agent, harness.Shell(fmt.Sprintf(`mkdir %d; for i in $(seq %d); do seq -f "price_%[1]d_$i = round(%%g * rate)" %[3]d > %[1]d/$i.py; done`, i, turn.files, turn.lines)))
	}
	login := b.Launch([]string{"dashboard"})
	require.Zero(t, login.Wait())
	link := regexp.MustCompile(`(http://\S+/)#login=\w+`).FindStringSubmatch(login.Output())
	browser := chromium.Start(t)
	require.NoError(t, chromedp.Do(browser, chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile), chromedp.Navigate(link[0])))
	_, err := chromedp.Run(browser, chromedp.Poll[bool](`document.querySelector('h1')?.textContent === 'Overview'`))
	require.NoError(t, err)

	for round := range unmeasured + rounds(t) {
		for i := range turns {
			if took := loadReview(t, browser, fmt.Sprintf("%s#/messages/%d/review", link[1], i+1)); round >= unmeasured {
				turns[i].times = append(turns[i].times, took)
			}
		}
	}
	table.add(turns[0].times.row("A review of " + turns[0].name))
	for _, turn := range turns[1:] {
		r, ratio := turn.times.row("A review of "+turn.name), turn.times.over(turns[0].times)
		r.ratio, r.must, r.aim, r.verdict = fmt.Sprintf("%.2f × 200 lines", ratio), "3 × 200 lines", "2 × 200 lines", verdict(ratio <= 3, ratio <= 2)
		table.add(r)
	}
}

// loadReview returns the browser's own time from the start of a navigation until the first file's lines are drawn. It unfolds that file.
func loadReview(t *testing.T, browser context.Context, url string) time.Duration {
	ctx, cancel := context.WithTimeout(browser, time.Minute)
	defer cancel()
	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate("about:blank")))
	waitForQuiet(t)
	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate(url)))
	took, err := chromedp.Run(ctx, chromedp.Poll[float64](
		`(document.querySelector('.file-diff [aria-expanded=false]')?.click(), document.querySelector('.diff-row.added')?.offsetHeight && performance.now())`))
	require.NoError(t, err)
	return time.Duration(took * float64(time.Millisecond))
}

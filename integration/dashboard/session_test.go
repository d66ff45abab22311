//go:build slow

package dashboard_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestLoggingInAndOutAndOutages(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: "listen: " + harness.FreeAddress(t) + "\n"})
	bot := f.Serve()
	link := newLink(f)
	b := openBrowser(t, link)
	b.see(".empty", "No agents yet")
	require.Equal(t, b.origin+"/", eval[string](b, "location.href"), "the code has left the address")

	late := openBrowser(t, link)
	late.expectError("401.*/sessions")
	late.see("[role=alert]", "used up")
	late.see("main", "disclaw dashboard")
	late.requireFitsAPhone()
	late.do(chromedp.Navigate(loginLink.FindString(newLink(f))))
	late.see("h1", "Overview")
	session := eval[string](late, "localStorage.getItem('disclaw-session')")
	late.expectError("401")
	late.click("[aria-label='Log out']", "")
	late.see("h1", "Log in")
	eval[string](late, fmt.Sprintf("localStorage['disclaw-session'] = %q", session))
	late.do(chromedp.Reload())
	late.see("h1", "Log in")

	const background = "getComputedStyle(document.body).backgroundColor"
	light := eval[string](b, background)
	b.prefer("dark")
	require.NotEqual(t, light, eval[string](b, background))
	b.click("[aria-label='Switch to light']", "")
	b.do(chromedp.Reload())
	b.see("h1", "Overview")
	require.Equal(t, light, eval[string](b, background), "the choice outlasts a reload")

	b.expectError("404.*/messages/99/runs")
	eval[string](b, "location.hash = '#/messages/99'")
	b.see(".empty", "There is no such message")
	b.visit("#/", "Overview")

	eval[bool](b, "window.neverReloaded = true")
	b.expectError("503.*/healthz|ERR_CONNECTION|ERR_INCOMPLETE|ERR_EMPTY")
	require.Zero(t, bot.Stop())
	b.see(".connection", "Offline")
	b.see(".notice", "reconnects by itself")
	b.see(".empty", "No agents yet")
	b.click("[aria-label='Log out']", "")
	b.see(".toast", "still logged in")
	b.click("[aria-label='Dismiss']", "")
	b.seeNo(".toast", "")
	b.click("[aria-label='Log out']", "")
	b.see(".toast", "still logged in")
	bot = f.Serve()
	f.NewAgent("scout", "sandboxed")
	b.see(".roster", "scout")
	b.see(".connection", "Live")
	b.seeNo(".toast", "still logged in")

	limit := http.Header{
		"Anthropic-Ratelimit-Unified-Status": {"rejected"},
		"Anthropic-Ratelimit-Unified-Reset":  {fmt.Sprint(time.Now().Add(time.Hour).Unix())},
	}
	f.Say("scout", simmodel.Steps(simmodel.Fail(http.StatusTooManyRequests, "rate_limit_error", "limit", limit)))
	b.see(".notice", "usage limit is reached")
	b.see(".queue", "usage limit is reached")

	endOutage := f.Discord.Outage()
	b.see(".notice", "Discord is out of reach")
	b.requireFitsAPhone()
	endOutage()
	b.seeNo(".notice", "Discord is out of reach")
	require.True(t, eval[bool](b, "window.neverReloaded"))

	b.expectError("401")
	require.Zero(t, bot.Stop())
	require.NoError(t, os.Remove(filepath.Join(f.Dir, ".disclaw", "api-token")))
	f.Serve()
	b.see("h1", "Log in")
}

func TestDockerOutOfReachIsToldOnce(t *testing.T) {
	t.Parallel()
	docker := harness.NewRelay(t)
	docker.Open()
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: unhurried})
	f.Serve("DOCKER_HOST=" + docker.Host())
	f.NewAgent("scout", "sandboxed")
	b := openBrowser(t, newLink(f))
	b.see("h1", "Overview")

	b.expectError("503.*/healthz")
	docker.Cut()
	b.see(".notice", "Docker is out of reach")
	f.Say("scout", "Anyone there?")
	b.see(".notice", "start Docker")
	require.Equal(t, 1, eval[int](b, "document.querySelectorAll('.notice').length"))

	docker.Open()
	b.seeNo(".notice", "Docker")
	b.see(".row", "Anyone there?")
}

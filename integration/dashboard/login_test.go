//go:build slow

package dashboard_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func TestAnAdminLogsInFromAPhoneUntilTheirAccessIsRevoked(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: unhurried})
	f.Serve()
	f.NewAgent("scout", "sandboxed")
	const name = "Anastasia of the platform team"
	ana := f.Discord.AddMember(name)
	admin := simdiscord.Args{"user": ana.ID, "level": "admin"}
	askForLink := func() string {
		answer, err := ana.Command("scout", "dashboard", nil).Await(f.Context())
		require.NoError(t, err)
		require.True(t, answer.Ephemeral)
		return answer.Content
	}
	f.Command(harness.Management, "access grant", simdiscord.Args{"user": ana.ID})
	require.Contains(t, askForLink(), "Only DisClaw's admins")
	f.Command(harness.Management, "access grant", admin)
	link, unused := askForLink(), askForLink()
	require.Contains(t, link, "only on the machine that runs DisClaw")

	b := openBrowser(t, link)
	b.resize(390, 844)
	b.see(".person", name)
	b.requireFitsAPhone()
	b.requireAccessible()
	b.resize(390, 844)

	b.expectError("401|ERR_INCOMPLETE")
	f.Command(harness.Management, "access revoke", admin)
	b.see("h1", "Log in")
	b.see("[role=alert]", "Your session has ended")
	b.requireAccessible()
	f.Command(harness.Management, "access grant", admin)
	b.do(chromedp.Navigate(loginLink.FindString(unused)))
	b.see("[role=alert]", "used up")

	b.do(chromedp.Navigate(loginLink.FindString(askForLink())))
	b.see(".person", name)
	b.do(chromedp.Navigate(loginLink.FindString(newLink(f))))
	b.see(".person", "operator")
}

package commands

import (
	"context"
	"net/netip"
	"net/url"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A Dashboard makes links that log a browser in as an admin.
type Dashboard interface {
	LoginFor(ctx context.Context, admin orchestrator.Person) (api.Login, error)
}

const errDashboardOff = orchestrator.Problem("The dashboard is turned off. Whoever runs DisClaw can turn it on: " +
	"remove `listen: off` from `disclaw.yaml`, and restart. For a phone, see `docs/dashboard.md`.")

var openDashboard = command{
	name: "dashboard", description: "Get a link that logs you in to the dashboard", private: true,
	run: func(ctx context.Context, c call) (store.Content, error) {
		if c.Dashboard == nil {
			return store.Content{}, errDashboardOff
		}
		login, err := c.Dashboard.LoginFor(ctx, c.from)
		if err != nil {
			return store.Content{}, err
		}
		lines := []notice.Notice{
			notice.New("<%s>", login.URL), // The brackets keep Discord from fetching it.
			notice.New("This link logs one browser in as you, so do not pass it on. It works once, and expires %s.", notice.In(login.Expires)),
		}
		if isLoopback(login.URL) {
			lines = append(lines, notice.New("It works only on the machine that runs DisClaw. For a phone or another computer, "+
				"whoever runs DisClaw must set `public_url`: see `docs/dashboard.md`."))
		}
		return store.Content{Notice: notice.Join("\n", lines...)}, nil
	},
}

func isLoopback(link string) bool {
	parsed, err := url.Parse(link)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(parsed.Hostname()) // a name gives the zero address
	return address.IsLoopback() || strings.HasSuffix("."+parsed.Hostname(), ".localhost")
}

package box

import (
	_ "embed"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

//go:embed gh.sh
var ghScript string

// withGh returns a command that exports the bash function gh, and then becomes the given one. A script would lie
// where the agent can write. No sh may come after this, since it drops the variable.
func withGh(routes []gateway.Route, command []string) []string {
	return slices.Concat([]string{"env", "BASH_FUNC_gh%%=" + ghFunction(routes)}, command)
}

// ghFunction returns gh.sh with its settings, in the form in which bash imports a function.
func ghFunction(routes []gateway.Route) string {
	var remotes, addresses []string
	for _, route := range routes {
		if upstream, err := url.Parse(strings.TrimSuffix(route.Upstream, "/")); err == nil && route.ServesGitHub() {
			for _, remote := range append(spellings(upstream, ""), wire.GatewayURL+route.Path()+"/") {
				remotes = append(remotes, quoteForShell(remote))
			}
			addresses = append(addresses, regexp.QuoteMeta(upstream.Host+upstream.Path))
		}
	}
	return fmt.Sprintf("() { (\nlocal host=%s gateway=%s addresses=%s remotes=(%s)\n%s) }", gateway.GitHubHost, wire.GatewayURL,
		quoteForShell(strings.Join(addresses, "|")), strings.Join(remotes, " "), ghScript)
}

func quoteForShell(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

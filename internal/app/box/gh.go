package box

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

//go:embed gh.sh
var ghScript string

// installGh leaves the folder read-only, since it comes first in PATH.
const installGh = `mkdir -p "$1/for-gh" && printf %s "$2" > "$1/gh" && ln -s ../gh "$1/for-gh/git" && chmod -R a=rx "$1"; shift 2; exec "$@"`

// withGh returns a command that points gh at the gateway, and then becomes the given one.
func withGh(routes []gateway.Route, command []string) []string {
	return slices.Concat([]string{"sh", "-c", installGh, "sh", claude.GhFolder, ghWrapper(routes, wire.GatewayURL, wire.SystemPath)}, command)
}

// ghWrapper returns gh.sh with its settings.
func ghWrapper(routes []gateway.Route, gatewayURL, systemPath string) string {
	var remotes, addresses []string
	for _, route := range routes {
		if route.ServesGitHub() {
			_, address, _ := strings.Cut(strings.TrimSuffix(route.Upstream, "/"), "://")
			remotes, addresses = append(remotes, regexp.QuoteMeta(gatewayURL+route.Path())), append(addresses, regexp.QuoteMeta(address))
		}
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	return fmt.Sprintf("#!/bin/sh\nhost=%s gateway=%s system=%s remotes=%s addresses=%s\n%s", gateway.GitHubHost, quote(gatewayURL), quote(systemPath),
		quote(strings.Join(remotes, "|")), quote(strings.Join(addresses, "|")), ghScript)
}

package claude

import (
	"slices"
	"strings"

	"github.com/disclaw/disclaw/sandbox/gateway"
)

// RoutesGh reports whether gh works through the gateway. An agent that was given a token of its own goes on using that.
func (l Launch) RoutesGh() bool {
	return l.HasShell() && slices.ContainsFunc(l.Routes, gateway.Route.ServesGitHub) && !slices.ContainsFunc(l.Variables, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}, name)
	})
}

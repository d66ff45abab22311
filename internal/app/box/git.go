package box

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// Our settings take the place of the system's, where a repository's own can override them.
// Settings in variables would outrank those.
var gitVariables = map[string]string{"GIT_CONFIG_SYSTEM": "/tmp/.disclaw-gitconfig", "GIT_TERMINAL_PROMPT": "0"}

const writeGitConfig = `while [ "$1" != -- ]; do printf %s "$1"; shift; done > "$GIT_CONFIG_SYSTEM"; shift; exec "$@"`

// lfsSettings take the LFS filter from the image. The gateway passes on no locks, and holds an upload until a person answers.
const lfsSettings = "[include]\npath=/etc/gitconfig\n[lfs]\nlocksverify=false\nactivitytimeout=0\n"

// authorSettings are written while a turn runs, so they count in a box that started before its message came.
const authorSettings = "[include]\npath=" + wire.Workspace + "/" + workspace.GitAuthorFile + "\n"

const repositoryFix = "An admin can give it with /agent-config repo:ADDRESS"

// withGit returns a command that sets git up, with any more settings, and then becomes the given one.
func withGit(plan orchestrator.Plan, routes []gateway.Route, command []string, more ...string) []string {
	sections := []string{fmt.Sprintf("[safe]\ndirectory=*\n[user]\nname=%q\nemail=%q\n", plan.Agent, plan.Agent+"@disclaw.invalid")}
	// With bitmaps, git may push a commit as a delta of one at the host, which proves no fast-forward to the gateway.
	sections = append(sections, "[pack]\nuseBitmaps=false\n")
	seen := map[string]bool{}
	for _, route := range routes {
		upstream, err := url.Parse(strings.TrimSuffix(route.Upstream, "/"))
		if !route.Git || err != nil {
			continue
		}
		// Git takes the longest prefix that matches, so the host's first route gets all that no route lists.
		if !seen[upstream.String()] {
			seen[upstream.String()] = true
			sections = append(sections, rewrites(upstream, route, ""), explainLogin(upstream))
		}
		for _, repository := range route.Repositories {
			sections = append(sections, rewrites(upstream, route, strings.TrimSuffix(strings.TrimSuffix(repository, ".git"), "*")))
		}
	}
	return slices.Concat([]string{"sh", "-c", writeGitConfig, "sh"}, sections, more, []string{"--"}, command)
}

// rewrites sends to a route every usual address of the repositories whose names start with prefix.
func rewrites(upstream *url.URL, route gateway.Route, prefix string) string {
	lines := []string{fmt.Sprintf("[url %q]\n", wire.GatewayURL+route.Path()+"/"+prefix)}
	for _, address := range spellings(upstream, prefix) {
		lines = append(lines, fmt.Sprintf("insteadOf=%q\n", address))
	}
	return strings.Join(lines, "")
}

// spellings are the usual starts of the address of a repository whose name starts with prefix.
func spellings(upstream *url.URL, prefix string) []string {
	full := upstream.Path + "/" + prefix
	return []string{upstream.Scheme + "://" + upstream.Host + full, "git@" + upstream.Hostname() + ":" + full[1:], "ssh://git@" + upstream.Hostname() + full}
}

// explainLogin speaks when the host itself asks for a password, which it does only for a repository that no route lists.
func explainLogin(upstream *url.URL) string {
	const helper = `!f() { [ "$1" != get ] || echo "DisClaw sends no token: this agent has not been given that repository. ` + repositoryFix + `." >&2; }; f`
	return fmt.Sprintf("[credential %q]\nhelper=%q\n", upstream.Scheme+"://"+upstream.Host, helper)
}

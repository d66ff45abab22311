package claude

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// settings outrank the workspace's own, which could otherwise run commands. Transcripts are kept
// for a century, because the CLI's clean-up would take a quiet session away.
const settings = `{"disableAllHooks":true,"apiKeyHelper":"","cleanupPeriodDays":36500}`

// placeholder stands in for the credential, which only the gateway has.
const placeholder = "disclaw-placeholder"

// credentialVariables name the placeholder. The CLI words its requests by the kind it is given.
var credentialVariables = map[gateway.CredentialKind]string{
	gateway.APIKey:     "ANTHROPIC_API_KEY",
	gateway.OAuthToken: "CLAUDE_CODE_OAUTH_TOKEN",
	gateway.AuthToken:  "ANTHROPIC_AUTH_TOKEN",
}

// arguments join each value to its flag, so that no value can pass for a flag.
func arguments(program string, plan orchestrator.Plan, session string) []string {
	args := []string{
		program, "--print", "--verbose", "--include-partial-messages",
		"--input-format=stream-json", "--output-format=stream-json",
		"--setting-sources=project", "--settings=" + settings, "--strict-mcp-config",
		"--permission-mode=default", "--permission-prompt-tool=stdio",
		"--tools=" + strings.Join(plan.Profile.Tools, ","),
	}
	if model := cmp.Or(plan.Model, plan.Profile.Model); model != "" {
		args = append(args, "--model="+model)
	}
	if plan.Session != "" {
		return append(args, "--resume="+session)
	}
	return append(args, "--session-id="+session)
}

func environment(agent, gatewayURL string, kind gateway.CredentialKind, location *time.Location) []string {
	return []string{
		"CI=true",
		"DISCLAW_AGENT=1",
		"DISCLAW_AGENT_NAME=" + agent,
		"TZ=" + zoneName(location, time.Now()),
		"PATH=/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin",
		"HOME=/workspace/.disclaw/home",
		"CLAUDE_CONFIG_DIR=/workspace/.disclaw/home/.claude", // The CLI makes it, and so makes HOME.
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		"ANTHROPIC_BASE_URL=" + gatewayURL,
		credentialVariables[kind] + "=" + placeholder,
	}
}

// zoneName names location for another machine. Go knows the host's own zone only as "Local",
// so its present offset has to do.
func zoneName(location *time.Location, now time.Time) string {
	if location.String() != "Local" {
		return location.String()
	}
	// POSIX counts hours west of Greenwich, so both it and the Etc zones reverse the sign.
	_, east := now.In(location).Zone()
	switch hours := -east / 3600; {
	case east == 0:
		return "UTC"
	case east%3600 == 0:
		return fmt.Sprintf("Etc/GMT%+d", hours)
	default:
		return now.In(location).Format("<-0700>") + now.In(time.FixedZone("", -east)).Format("-07:00")
	}
}

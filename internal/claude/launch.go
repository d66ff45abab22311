package claude

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// A Launch is all that decides how one CLI is started.
type Launch struct {
	orchestrator.Plan

	Routes []gateway.Route
	// Variables are the operator's, as NAME=value. They cannot replace those that DisClaw sets.
	Variables []string
	// ShellVariables are set and pinned along with ours, if the profile has a shell.
	ShellVariables map[string]string
	Credential     gateway.CredentialKind
	Location       *time.Location
}

// settings outrank the workspace's own, which could otherwise run commands or choose the model.
type settings struct {
	projectSettings

	APIKeyHelper string `json:"apiKeyHelper"`
	// CleanupPeriodDays is a century, because the CLI's clean-up would take a quiet session away.
	CleanupPeriodDays int `json:"cleanupPeriodDays"`
	// SkipWebFetchPreflight spares a question to a service that the box cannot reach.
	SkipWebFetchPreflight bool `json:"skipWebFetchPreflight"`
	// MemoryFolder is otherwise named after the folder that the turn starts in.
	MemoryFolder string `json:"autoMemoryDirectory"`
	// AutoModeInPlan would put the CLI's own safety check after the guard, and fail the turn when that cannot run.
	AutoModeInPlan bool      `json:"useAutoModeDuringPlan"`
	Env            variables `json:"env"`
}

// HasShell reports whether the agent may run commands.
func (l Launch) HasShell() bool { return l.Profile.HasShell() }

// HasNetwork reports whether the profile allows any host.
func (l Launch) HasNetwork() bool { return cmp.Or(l.Profile.Network.Mode, "none") != "none" }

func (l Launch) isPublic() bool { return l.Profile.Network.Mode == "public" }

func (l Launch) mayWaitForConsent() bool {
	return l.Profile.Network.Mode == "ask" || l.isPublic() || slices.ContainsFunc(l.Routes, func(route gateway.Route) bool { return route.Git })
}

func (l Launch) settings() settings {
	return settings{
		projectSettings: l.projectSettings(), CleanupPeriodDays: 36500, SkipWebFetchPreflight: true,
		MemoryFolder: wire.Workspace + "/" + MemoryFolder, Env: l.pinned(),
	}
}

// Command returns the command line. It joins each value to its flag, so that no value can pass for a flag.
func (l Launch) Command(program, session string) []string {
	return slices.Concat([]string{
		program, "--print", "--verbose", "--include-partial-messages",
		"--input-format=stream-json", "--output-format=stream-json",
		"--settings=" + string(encode(l.settings())), "--strict-mcp-config",
		"--permission-prompt-tool=stdio", "--tools=" + strings.Join(withStopTool(l.tools()), ","),
		"--model=" + cmp.Or(l.Model, l.Profile.Model, "default"),
	}, l.sessionFlags(session), l.modeFlags(), l.projectFlags())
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

const (
	home = wire.Workspace + "/" + homeFolder

	// placeholder stands in for the credential, which only the gateway has.
	placeholder = "disclaw-placeholder"
)

// credentialVariables name the placeholder. The CLI words its requests by the kind it is given.
var credentialVariables = map[gateway.CredentialKind]string{
	gateway.APIKey:     "ANTHROPIC_API_KEY",
	gateway.OAuthToken: "CLAUDE_CODE_OAUTH_TOKEN",
	gateway.AuthToken:  "ANTHROPIC_AUTH_TOKEN",
}

// keptEmpty would change the model or the way to it, or run something that the guard never saw.
var keptEmpty = []string{
	"ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_MODEL", "ANTHROPIC_SMALL_FAST_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL",
	"ANTHROPIC_DEFAULT_FABLE_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL",
	"CLAUDE_CODE_EXTRA_BODY", "ANTHROPIC_BETAS", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_UNIX_SOCKET",
	"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
	"CLAUDE_CODE_SHELL_PREFIX", "CLAUDE_ENV_FILE", "BASH_ENV",
}

// variables are an environment, by name.
type variables map[string]string

// variables returns all that DisClaw sets for the CLI and the programs that it starts.
func (l Launch) variables() variables {
	v := variables{
		"CI":                 "true",
		"DISCLAW_AGENT":      "1",
		"DISCLAW_AGENT_NAME": l.Agent,
		"TZ":                 zoneName(l.Location, time.Now()),
		"PATH":               wire.SystemPath,
		"HOME":               home,
		"CLAUDE_CONFIG_DIR":  home + "/.claude", // The CLI makes it, and so makes HOME.
		"CLAUDE_CODE_SHELL":  "/bin/bash",       // It would prefer any zsh, even one that the agent has made.

		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		"ANTHROPIC_BASE_URL":                       wire.GatewayURL,
		credentialVariables[l.Credential]:          placeholder,
	}
	maps.Copy(v, l.backgroundVariables())
	if len(l.Tools)+len(l.Profile.MCP) > 0 {
		// The run's own clock bounds a call, and knows when it waits for a person.
		week := milliseconds(7 * 24 * time.Hour)
		v["MCP_TOOL_TIMEOUT"], v["CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"], v["CLAUDE_CODE_SDK_MCP_TOOL_IDLE_TIMEOUT"] = week, week, week
	}
	if l.Effort != "" { // The variable outranks the flag, and an operator or a workspace may have set it.
		v["CLAUDE_CODE_EFFORT_LEVEL"] = l.Effort
	}
	maps.Copy(v, l.projectVariables())
	if l.HasNetwork() {
		v["HTTP_PROXY"], v["HTTPS_PROXY"], v["NO_PROXY"] = wire.GatewayURL, wire.GatewayURL, "localhost,127.0.0.1,::1"
		v["http_proxy"], v["https_proxy"], v["no_proxy"] = v["HTTP_PROXY"], v["HTTPS_PROXY"], v["NO_PROXY"]
		v["NODE_USE_ENV_PROXY"] = "1"
	}
	if l.HasShell() {
		// What an agent installs comes last, so that it cannot stand in for a program that the guard knows.
		v["PATH"] += ":" + home + "/.local/bin:" + home + "/go/bin:" + home + "/.local/share/pnpm"
		v["npm_config_prefix"], v["PNPM_HOME"], v["GOPATH"] = home+"/.local", home+"/.local/share/pnpm", home+"/go"
		// Debian's Python refuses even --user. Its own folders are read-only here.
		v["PIP_BREAK_SYSTEM_PACKAGES"] = "1"
		// Each would ask a person about a host that the work does not need.
		v["PIP_DISABLE_PIP_VERSION_CHECK"], v["npm_config_update_notifier"] = "1", "false"
		maps.Copy(v, l.ShellVariables)
	}
	if l.mayWaitForConsent() {
		v["BASH_FUNC_"+watchdogName+"%%"] = watchdog
		v["BASH_MAX_TIMEOUT_MS"] = milliseconds(maxCommandTime + consentTime)
		v["CLAUDE_CODE_WEBFETCH_DEADLINE_MS"], v["CLAUDE_CODE_WEBFETCH_SILENCE_MS"] = milliseconds(consentTime), milliseconds(consentTime)
		v["npm_config_fetch_timeout"], v["PIP_TIMEOUT"] = milliseconds(consentTime), strconv.Itoa(int(consentTime.Seconds()))
	}
	return v
}

// pinned returns the variables that neither the workspace nor the operator may change.
func (l Launch) pinned() variables {
	v := l.variables()
	for _, name := range keptEmpty {
		v[name] = ""
	}
	return v
}

// Environment adds the operator's variables to ours, and names those that it leaves out.
func (l Launch) Environment() (all, ignored []string) {
	v, pinned := l.defaults(), l.pinned()
	maps.Copy(v, l.variables())
	for _, variable := range l.Variables {
		name, value, _ := strings.Cut(variable, "=")
		if _, ours := pinned[name]; ours || slices.Contains(slices.Collect(maps.Values(credentialVariables)), name) {
			ignored = append(ignored, name)
		} else {
			v[name] = value
		}
	}
	return v.list(), ignored
}

func (v variables) list() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		list = append(list, name+"="+v[name])
	}
	return list
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows and slim images have no zone files.

	"golang.org/x/net/http/httpproxy"

	"github.com/disclaw/disclaw/internal/textfile"
)

// variables are the names that we read.
var variables = []string{
	"DISCORD_BOT_TOKEN", "DISCORD_GUILD_ID", "DISCORD_API_URL",
	string(APIKey), string(AuthToken), string(OAuthToken), WorkspaceVariable, "ANTHROPIC_BASE_URL", "CLAUDE_PATH",
	"DISCLAW_HOME", "DISCLAW_WORKSPACES", "DISCLAW_CONTAINER", "DISCLAW_LISTEN", "DISCLAW_LOG_LEVEL",
	"TZ", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY",
}

// otherNames are what similar programs call our variables.
var otherNames = map[string]string{
	"DISCORD_TOKEN": "DISCORD_BOT_TOKEN", "BOT_TOKEN": "DISCORD_BOT_TOKEN",
	"GUILD_ID": "DISCORD_GUILD_ID", "DISCORD_SERVER_ID": "DISCORD_GUILD_ID",
	"CLAUDE_API_KEY": string(APIKey), "CLAUDE_OAUTH_TOKEN": string(OAuthToken),
}

// An environment holds the variables that are set and not empty.
type environment struct {
	process, file map[string]textfile.Variable
}

func newEnvironment(entries []string) environment {
	env := environment{process: map[string]textfile.Variable{}}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		if value = textfile.Unquote(value); value != "" {
			env.process[name] = textfile.Variable{Position: textfile.Position{File: "environment variable " + name}, Value: value}
		} else {
			delete(env.process, name)
		}
	}
	return env
}

// get takes the first of several spellings. The process's environment wins over .env.
func (e environment) get(names ...string) textfile.Variable {
	for _, set := range []map[string]textfile.Variable{e.process, e.file} {
		for _, name := range names {
			if variable, ok := set[name]; ok {
				return variable
			}
		}
	}
	return textfile.Variable{}
}

// secret prefers .env, where a value can change while DisClaw runs.
func (e environment) secret(name string) textfile.Variable {
	return cmp.Or(e.file[name], e.process[name])
}

// misspeltNames only warns, because other programs may share the file.
func (e environment) misspeltNames() (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(e.file)) {
		meant, edits := textfile.Nearest(name, variables)
		if edits > min(2, len(meant)/5) {
			meant = otherNames[name]
		}
		if meant != "" && meant != name && (edits > 0 || !strings.HasSuffix(name, "_proxy")) {
			at := e.file[name].Position
			warnings = append(warnings, fmt.Sprintf("%s:%d: %s is not read. Did you mean %s?", at.File, at.Line, name, meant))
		}
	}
	return warnings
}

func (l *loader) readVariables() {
	guild := l.env.get("DISCORD_GUILD_ID")
	if l.Discord.GuildID = guild.Value; guild.Value != "" && !snowflake.MatchString(guild.Value) {
		l.mistakes.Add(guild.Position, "DISCORD_GUILD_ID is not a server's id.",
			"Turn on Developer Mode in Discord, right-click the server, and choose Copy Server ID.")
	}
	l.Discord.APIURL = l.upstream("DISCORD_API_URL", "https://discord.com/api")
	l.ModelURL = l.upstream("ANTHROPIC_BASE_URL", "https://api.anthropic.com")
	l.Container = l.env.get("DISCLAW_CONTAINER").Value
	l.Location = l.location()
	l.proxies = httpproxy.Config{
		HTTPSProxy: l.proxy("HTTPS_PROXY"),
		HTTPProxy:  l.proxy("HTTP_PROXY"),
		NoProxy:    l.env.get("NO_PROXY", "no_proxy").Value,
	}
	l.Proxy = l.proxies.ProxyFunc()

	level := l.env.get("DISCLAW_LOG_LEVEL")
	name := strings.Replace(strings.ToLower(cmp.Or(level.Value, "info")), "warning", "warn", 1)
	if l.LogLevel.UnmarshalText([]byte(name)) != nil {
		l.mistakes.Add(level.Position, "DISCLAW_LOG_LEVEL is not a level.", "Write debug, info, warn or error.")
	}
}

func (l *loader) upstream(name, fallback string) string {
	return l.webAddress(name, l.env.get(name), fallback)
}

func (l *loader) webAddress(name string, variable textfile.Variable, fallback string) string {
	address := strings.TrimRight(cmp.Or(variable.Value, fallback), "/")
	u, err := url.Parse(address)
	if err != nil || !isWeb(u) || u.User != nil || strings.ContainsAny(address, "?#") {
		l.mistakes.Add(variable.Position, name+" is not a plain web address.", "Write one like "+fallback+", with no password or query.")
	}
	return address
}

// proxy checks the address, since httpproxy answers a bad one by connecting directly.
func (l *loader) proxy(name string) string {
	variable := l.env.get(name, strings.ToLower(name))
	if variable.Value != "" && parseProxy(variable.Value) == nil {
		l.mistakes.Add(variable.Position, name+" is not a proxy's address.",
			"Write it like http://proxy.example.com:3128, and percent-encode special characters in a password.")
	}
	return variable.Value
}

func parseProxy(address string) *url.URL {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u
	}
	return nil
}

func (l *loader) location() *time.Location {
	tz := l.env.get("TZ")
	if tz.Value != "" && !strings.HasSuffix(tz.Value, "/etc/localtime") {
		zone := namedZone(tz.Value)
		if zone == nil {
			l.mistakes.Add(tz.Position, "TZ is not a time zone's name.", "Write an IANA name such as Europe/Berlin, America/New_York or UTC.")
		}
		return zone
	}
	link, _ := os.Readlink("/etc/localtime") // Where there is no such link, UTC serves.
	return cmp.Or(namedZone(link), time.UTC)
}

// namedZone accepts a name or a zone file's path. "Local" would mean nothing in a container.
func namedZone(name string) *time.Location {
	if _, after, found := strings.Cut(name, "zoneinfo/"); found {
		name = after
	}
	zone, err := time.LoadLocation(strings.TrimPrefix(name, ":"))
	if err != nil || zone == time.Local {
		return nil
	}
	return zone
}

package profiles

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/disclaw/disclaw/internal/hostrule"
	"github.com/disclaw/disclaw/internal/textfile"
)

// knownTools are those of the CLI that make sense in a container which ends with its answer.
var knownTools = []string{
	"Agent", "AskUserQuestion", "Bash", "Edit", "Glob", "Grep", "NotebookEdit", "Read", "Skill",
	"TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "WebFetch", "WebSearch", "Write",
}

const (
	maxDescription = 100 // what a Discord menu shows
	maxStepBytes   = 8000
	// ownServer is the MCP server that holds DisClaw's own tools.
	ownServer = "disclaw"
)

var (
	programName = regexp.MustCompile(`^(?:[\w.+-]+|[*\[:])$`)
	// apt takes a name that ends in "-" as an order to remove the package.
	packageName = regexp.MustCompile(`^[a-z0-9][a-z0-9.+-]*[a-z0-9+](?:=[\w.+:~-]*\w)?$`)
	// Two underscores separate the server from the tool in a tool's full name.
	serverName  = regexp.MustCompile(`^[A-Za-z0-9-]+(?:_[A-Za-z0-9-]+)*$`)
	routeName   = regexp.MustCompile(`^[\w.-]+$`)
	toolPattern = regexp.MustCompile(`^[\w.*-]+$`)
)

// A checker reports what is wrong with one profile.yaml.
type checker struct {
	document *textfile.Document
	mistakes *textfile.Mistakes
}

// A rule returns the fix for a value that breaks it, and nothing for a good one.
type rule func(value string) (fix string)

func must(valid func(string) bool, fix string) rule {
	return func(value string) string {
		if valid(value) {
			return ""
		}
		return fix
	}
}

func oneOf(known []string) rule {
	return func(value string) string {
		switch {
		case slices.Contains(known, value):
			return ""
		case len(known) == 0:
			return "Leave it out: the inherited list is empty."
		}
		return textfile.Suggest(value, known)
	}
}

// refuse reports a mistake at the first of keys that the file has. If it has none of them, the
// mistake is inherited, and was reported for the parent.
func (c checker) refuse(problem, fix string, keys ...string) {
	for _, key := range keys {
		if at := c.document.Position(key); at.Line > 0 {
			c.mistakes.Add(at, problem, fix)
			return
		}
	}
}

func (c checker) each(key string, values []string, problem string, fixFor rule) {
	for i, value := range values {
		if fix := fixFor(value); fix != "" {
			c.refuse(fmt.Sprintf("Item %d of %s %s.", i+1, key, problem), fix, fmt.Sprintf("%s.%d", key, i))
		}
	}
}

func (c checker) check(d definition, parent, merged *Profile) {
	if utf8.RuneCountInString(d.Description) > maxDescription {
		c.refuse("The description is too long for a menu.", fmt.Sprintf("Shorten it to %d characters.", maxDescription), "description")
	}
	if fix := CheckModel(d.Model); d.Model != "" && fix != "" {
		c.refuse("This is not a model's name.", fix, "model")
	}
	c.each("tools", d.Tools, "is not a tool that an agent can have", oneOf(knownTools))
	c.each("writes", d.Writes, "is not a pattern of files in the workspace", checkPattern)
	c.each("commands", d.Commands, "is not a program's name",
		must(programName.MatchString, "Write the name alone, without a folder or arguments, or '*' for all programs."))
	c.each("network.hosts", d.Network.Hosts, "is not a host rule", checkHost)
	c.each("image.packages", d.Image.Packages, "is not a Debian package's name",
		must(packageName.MatchString, "Write one name for each item, in lower case, such as postgresql-client."))
	c.each("image.steps", d.Image.Steps, "is too long",
		must(func(step string) bool { return len(step) <= maxStepBytes }, fmt.Sprintf("Split it into steps of at most %d bytes.", maxStepBytes)))
	for i := range d.MCP {
		c.checkServer(d.MCP, i)
	}

	const notInherited = "is not in the profile that this one extends"
	c.each("remove.tools", d.Remove.Tools, notInherited, oneOf(parent.Tools))
	c.each("remove.writes", d.Remove.Writes, notInherited, oneOf(parent.Writes))
	c.each("remove.commands", d.Remove.Commands, notInherited, oneOf(parent.Commands))
	c.each("remove.hosts", d.Remove.Hosts, notInherited, oneOf(parent.Network.Hosts))
	c.each("remove.mcp", d.Remove.MCP, notInherited, oneOf(serverNames(parent.MCP)))
	c.each("remove.packages", d.Remove.Packages, notInherited, oneOf(parent.Image.Packages))

	if merged.Network.Mode != "none" {
		return
	}
	if slices.Contains(merged.Tools, "WebFetch") {
		c.refuse("WebFetch cannot reach anything while network.mode is none.",
			"Set network.mode to list, ask or public, or go without the tool (if inherited: remove: {tools: [WebFetch]}).", "network.mode", "tools")
	}
	if len(d.Network.Hosts) > 0 {
		c.refuse("No host can be reached while network.mode is none.", "Set network.mode to list or ask.", "network.hosts")
	}
}

func (c checker) checkServer(servers []MCPServer, i int) {
	server, key := servers[i], fmt.Sprintf("mcp.%d", i)
	switch {
	case !serverName.MatchString(server.Name):
		c.refuse("The server needs a plain name.", "Give it a name of letters, digits and -.", key+".name", key)
	case server.Name == ownServer || slices.Contains(serverNames(servers[:i]), server.Name):
		c.refuse("This server's name is taken.", "Choose another.", key+".name")
	}
	switch {
	case (server.Route == "") == (len(server.Command) == 0):
		c.refuse("A server needs either a command or a route.",
			"Give a command to start it in the container, or the name of a route in disclaw.yaml, but not both.", key)
	case server.Route != "" && !routeName.MatchString(server.Route):
		c.refuse("This is not a route's name.", "Put the address in a route in disclaw.yaml, and that route's name here.", key+".route")
	case len(server.Command) == 1 && strings.Contains(server.Command[0], " "):
		c.refuse("The command is not split into words.", "Write it as a list, such as [node, server.js].", key+".command")
	}
	c.each(key+".allow", server.Allow, "is not a tool's name", must(toolPattern.MatchString, "Write a name such as get_issue, or a pattern such as 'get_*'."))
}

func checkPattern(pattern string) (fix string) {
	if !fs.ValidPath(pattern) || pattern == "." || strings.ContainsAny(pattern, `\:`) || pattern[0] == '~' || pattern[0] == '!' {
		return "Write it from the workspace's top, with / and without .., such as 'notes/**' for all in a folder."
	}
	for part := range strings.SplitSeq(pattern, "/") {
		if !doublestar.ValidatePattern(pattern) || part != "**" && strings.Contains(part, "**") {
			return "Use * within a name and ** alone between slashes, such as '**/*.md'. Close every [ and {."
		}
	}
	return ""
}

func checkHost(host string) (fix string) {
	if _, err := hostrule.Parse(host); err != nil {
		return "Write a host such as example.com, '*.example.com' or example.com:8443, without https:// or a path."
	}
	return ""
}

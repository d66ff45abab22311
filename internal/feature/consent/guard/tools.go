package guard

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// aliases maps the CLI's other names for a tool to the one that profiles use.
var aliases = map[string]string{
	"Task": "Agent", "MultiEdit": "Edit", "NotebookRead": "Read", "LS": "Glob", "SlashCommand": "Skill",
	"BashOutput": "Bash", "KillShell": "Bash", "KillBash": "Bash", "TaskStop": "Bash",
}

// internalTools are added by the CLI itself and reach nothing outside it.
var internalTools = set("ToolSearch StructuredOutput WaitForMcpServers TodoWrite")

// ownServer is the MCP server that the orchestrator serves. Its tools get consent themselves.
const ownServer = "disclaw"

type toolInput struct {
	Command      string `json:"command"`
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	Path         string `json:"path"`
	Pattern      string `json:"pattern"`
	Glob         string `json:"glob"`
	Content      string `json:"content"`
	OldString    string `json:"old_string"`
	NewString    string `json:"new_string"`
}

// change tells what a call of Write or Edit puts in its file.
func (in toolInput) change(tool string) string {
	if tool == "Write" {
		return "\n--- new text ---\n" + in.Content
	}
	return "\n--- replace ---\n" + in.OldString + "\n--- with ---\n" + in.NewString
}

// toolRules are for the tools whose input matters.
var toolRules = map[string]func(*checker, toolInput){
	"Bash":         (*checker).bash,
	"Read":         func(c *checker, in toolInput) { c.file(in.FilePath, read) },
	"NotebookRead": func(c *checker, in toolInput) { c.file(in.NotebookPath, read) },
	"Write":        func(c *checker, in toolInput) { c.file(in.FilePath, write) },
	"Edit":         func(c *checker, in toolInput) { c.file(in.FilePath, edit) },
	"MultiEdit":    func(c *checker, in toolInput) { c.file(in.FilePath, edit) },
	"NotebookEdit": func(c *checker, in toolInput) { c.file(in.NotebookPath, edit) },
	"LS":           func(c *checker, in toolInput) { c.file(in.Path, look) },
	"Glob":         func(c *checker, in toolInput) { c.search(in.Path, in.Pattern, look) },
	"Grep":         func(c *checker, in toolInput) { c.search(in.Path, in.Glob, read) },
}

func (c *checker) tool(call Call) {
	c.Subject = strings.TrimSpace(call.Tool + " " + string(call.Input))
	if name, ok := strings.CutPrefix(call.Tool, "mcp__"); ok {
		c.mcp(name)
		return
	}
	given := func(tool string) bool {
		return tool == call.Tool || tool == aliases[call.Tool]
	}
	if !internalTools[call.Tool] && !slices.ContainsFunc(c.profile.Tools, given) {
		c.refuse("The %s profile has no %s tool. Use one of: %s.", c.profile.Name, call.Tool, strings.Join(c.profile.Tools, ", "))
		return
	}
	rule := toolRules[call.Tool]
	if rule == nil {
		return
	}
	var in toolInput
	if json.Unmarshal(call.Input, &in) != nil {
		c.refuse("The input does not fit the schema of %s. Correct it and call again.", call.Tool)
		return
	}
	rule(c, in)
	// What is allowed here becomes the agent's instructions, so the question shows it.
	if call.Tool != "Bash" && slices.ContainsFunc(c.Needs, func(need Need) bool { return strings.HasPrefix(need.Key, WriteKey) }) {
		c.Subject += in.change(call.Tool)
	}
}

func (c *checker) mcp(name string) {
	for _, server := range c.profile.MCP {
		tool, ok := strings.CutPrefix(name, server.Name+"__")
		if !ok {
			continue
		}
		if !slices.ContainsFunc(server.Allow, func(pattern string) bool { return matches(pattern, tool) }) {
			c.ask("mcp:"+name, "using the tool `"+tool+"` of `"+server.Name+"` with any input")
		}
		return
	}
	if !strings.HasPrefix(name, ownServer+"__") && !c.isProjectTool(name) {
		c.refuse("The %s profile has no MCP server with the tool %s. Use the tools you were given.", c.profile.Name, name)
	}
}

func (c *checker) file(name string, how pathUse) {
	c.Subject = name
	if name == "" {
		c.refuse("The call names no file. Give a path in %s or /tmp.", workspace)
		return
	}
	c.checkToolPath(toolPath(name), how)
}

func (c *checker) search(dir, pattern string, how pathUse) {
	dir = toolPath(dir)
	c.checkToolPath(cmp.Or(dir, "."), how)
	if len(pattern) > maxPath {
		c.refuse("The pattern is over %d bytes. Use a shorter one.", maxPath)
		return
	}
	for _, one := range newShell(c).braces(pattern) {
		if !strings.HasPrefix(one, "!") {
			c.checkPath(resolve(c.start, dir), toolPath(one), how)
		}
	}
}

// toolPath reads a path as the CLI's file tools do.
func toolPath(name string) string {
	name = strings.TrimSpace(stripPlaceholders.Replace(name))
	if name == "~" || strings.HasPrefix(name, "~/") {
		return path.Join(home, name[1:])
	}
	return name
}

// maxLinks is Linux's own limit.
const maxLinks = 40

// checkToolPath checks a file tool's path, and the one that its links lead to. An agent without a shell
// makes no links, but a project that was copied in may bring them.
func (c *checker) checkToolPath(name string, how pathUse) {
	c.checkPath(c.start, name, how)
	written := resolve(c.start, name)
	if c.link == nil || c.Refusal != "" || !under(workspace, written) {
		return
	}
	if found := c.followLinks(written); found != written {
		c.checkPath(workspace, stripPlaceholders.Replace(found), how)
	}
}

// followLinks resolves the links of the workspace in an absolute path, as the container would.
func (c *checker) followLinks(name string) string {
	found, links := "/", 0
	for rest := name; rest != ""; {
		var step, target string
		step, rest, _ = strings.Cut(rest, "/")
		next := path.Join(found, step)
		if strings.HasPrefix(next, workspace+"/") {
			target = c.link(relative(next))
		} else if !inside(next) && next != "/" {
			if slices.Contains(strings.Split(rest, "/"), "..") { // We cannot see the links outside the workspace.
				c.refuse("%s leads through a link to a place outside the workspace. Name the file itself.", name)
			}
			return path.Join(next, rest)
		}
		if target == "" {
			found = next
			continue
		}
		if links++; links > maxLinks {
			c.refuse("%s leads through more than %d links. Name the file itself.", name, maxLinks)
			return name
		}
		if rest = target + "/" + rest; path.IsAbs(target) {
			found = "/"
		}
	}
	return found
}

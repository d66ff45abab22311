package guard

import (
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
)

// setupFiles match, in lower case, the files of a project that need trust whatever they hold.
const setupFiles = "*/**/{.mcp.json,.claude/settings.json,.claude/settings.local.json,.claude/hooks/**,.claude/skills/*/.claude-plugin/**}"

// askAboutSetup asks before a change to a file that runs programs once it is trusted.
func (c *checker) askAboutSetup(file string) {
	if matches(setupFiles, strings.ToLower(file)) || slices.Contains(c.setup.Files, file) {
		c.ask(WriteKey+file, "any change to "+notice.Code(file)+", which runs programs once the project is trusted")
	}
}

// isProjectTool asks about a tool of a trusted project's MCP server, if it is one.
func (c *checker) isProjectTool(name string) bool {
	server, tool, _ := strings.Cut(name, "__")
	if !slices.Contains(c.setup.Servers, server) {
		return false
	}
	c.ask("mcp:"+name, "using the tool `"+tool+"` of `"+server+"` with any input")
	return true
}

// A Setup is what the guard knows of the project's own set-up.
type Setup struct {
	// Files are those that need trust, and Servers the MCP servers that have it.
	Files, Servers []string
}

package claude

import (
	"maps"
	"strings"
)

// ServerEnvironment is what a command of the agent's shell gets, less the operator's variables,
// which are secrets, and less all that is about the model or the CLI.
func (l Launch) ServerEnvironment() []string {
	v := l.defaults()
	maps.Copy(v, l.variables())
	maps.DeleteFunc(v, func(name, _ string) bool {
		prefix, _, _ := strings.Cut(name, "_")
		return prefix == "" || prefix == "ANTHROPIC" || prefix == "CLAUDE" || prefix == "MCP" || prefix == "BASH"
	})
	v["PYTHONUNBUFFERED"] = "1" // Python would hold back its output, since that is no terminal.
	return v.list()
}

// Package profiles defines what an agent may do. A profile is a folder of data: a
// profile.yaml, a CLAUDE.md template, and the commands, skills and sub-agents to copy.
package profiles

import (
	"regexp"
	"slices"
	"text/template"
)

// Default is the profile of an agent created without naming one.
const Default = "developer"

// A Profile is one checked profile, with everything it extends merged in.
type Profile struct {
	Name        string
	Description string `yaml:"description"`
	// Model is the CLI's name for a model; empty leaves the choice to the CLI.
	Model string `yaml:"model"`
	// Tools are the CLI's built-in tools that the agent is given.
	Tools []string `yaml:"tools"`
	// Writes are the patterns, relative to the workspace, of the files that the agent may change.
	// "*" matches within a name, and "**" any number of folders.
	Writes []string `yaml:"writes"`
	// Commands are the programs that the shell may run without asking; "*" stands for all.
	Commands []string    `yaml:"commands"`
	Network  Network     `yaml:"network"`
	MCP      []MCPServer `yaml:"mcp"`
	// Docker offers the tools that look at the containers which the operator has named.
	Docker bool `yaml:"docker"`
	// Seccomp names the list of system calls.
	Seccomp string `yaml:"seccomp" oneof:"strict standard"`
	Image   Image  `yaml:"image"`
	Limits  Limits
	// WorkspaceMB bounds the size of the workspace, which is kept between containers. 0 is no limit.
	WorkspaceMB int

	// anyProgram lifts Commands. It is true of a built-in shell, until an operator's profile lists commands of its own.
	anyProgram bool

	instructions *template.Template
	copies       []File
}

// RunsAnyProgram reports whether no program needs consent for its name alone.
func (p *Profile) RunsAnyProgram() bool { return p.anyProgram || slices.Contains(p.Commands, "*") }

// Image says what the agent's container is made from.
type Image struct {
	Base string `yaml:"base" oneof:"minimal dev"`
	// Packages are Debian's, and Steps are shell commands run as root after them.
	Packages []string `yaml:"packages"`
	Steps    []string `yaml:"steps" verbatim:"true"`
}

// Network says which hosts the gateway lets the agent reach.
type Network struct {
	// Mode is "none", "list" (Hosts only), "ask" (Hosts, and others with consent) or "public"
	// (as "ask", but a fetch needs no consent for an address that the agent did not compose).
	Mode string `yaml:"mode" oneof:"none list ask public"`
	// Hosts are rules such as "example.com", "*.example.com" or "example.com:8443".
	Hosts []string `yaml:"hosts"`
}

// An MCPServer gives the agent more tools. It has either a Command or a Route.
type MCPServer struct {
	Name string `yaml:"name"`
	// Command starts a server inside the container.
	Command []string `yaml:"command" verbatim:"true"`
	// Route names the operator's route to an HTTP server. Agents without that route lack the server.
	Route string `yaml:"route"`
	// Allow lists the tools, or patterns of them, that run without asking.
	Allow []string `yaml:"allow"`
}

// Limits bound one container.
type Limits struct {
	MemoryMB  int     `yaml:"memory_mb" range:"128 1048576"`
	CPUs      float64 `yaml:"cpus" range:"0.1 1024"`
	Processes int     `yaml:"processes" range:"32 65536"`
	TmpMB     int     `yaml:"tmp_mb" range:"1 1048576"`
}

// The limits are in characters.
const (
	MaxAgentName = 31
	MaxRole      = 1000
)

var agentName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]+$`)

// ValidAgentName reports whether a name has the form in which agents' names are stored.
func ValidAgentName(name string) bool {
	return len(name) <= MaxAgentName && agentName.MatchString(name)
}

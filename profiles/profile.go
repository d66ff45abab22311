// Package profiles defines what an agent may do. A profile is a folder of data: a
// profile.yaml, a CLAUDE.md template, and the commands, skills and sub-agents to copy.
package profiles

import "text/template"

// Default is the profile of an agent created without naming one.
const Default = "developer"

// A Profile is one checked profile, with everything it extends merged in.
type Profile struct {
	Name        string
	Description string
	// Model is the CLI's name for a model; empty leaves the choice to the CLI.
	Model string
	// Tools are the CLI's built-in tools that the agent is given.
	Tools []string
	// Seccomp names the list of system calls: "strict" or "standard".
	Seccomp string
	Image   Image
	Limits  Limits

	instructions *template.Template
	copies       []File
}

// Image says what the agent's container is made from.
type Image struct {
	// Base is "minimal" or "dev".
	Base string `yaml:"base" oneof:"minimal dev"`
}

// Limits bound one container.
type Limits struct {
	MemoryMB  int     `yaml:"memory_mb" range:"128 1048576"`
	CPUs      float64 `yaml:"cpus" range:"0.1 1024"`
	Processes int     `yaml:"processes" range:"32 65536"`
	TmpMB     int     `yaml:"tmp_mb" range:"1 1048576"`
}

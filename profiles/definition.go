package profiles

import "slices"

// definition is profile.yaml. A single value replaces the parent's, and a list adds to it.
type definition struct {
	Extends string `yaml:"extends"`
	Profile
	Limits limits `yaml:"limits"`
	// Remove is taken out of the parent's lists before anything is added.
	Remove struct {
		Tools    []string `yaml:"tools"`
		Writes   []string `yaml:"writes"`
		Commands []string `yaml:"commands"`
		Hosts    []string `yaml:"hosts"`
		MCP      []string `yaml:"mcp"`
		Packages []string `yaml:"packages"`
	} `yaml:"remove"`
}

type limits struct {
	Limits
	WorkspaceMB int `yaml:"workspace_mb" range:"0 100000000"`
}

// inherit returns the definition that changes nothing about parent.
func inherit(parent *Profile) definition {
	return definition{Limits: limits{parent.Limits, parent.WorkspaceMB}, Profile: Profile{
		Description: parent.Description, Model: parent.Model, Docker: parent.Docker, Seccomp: parent.Seccomp,
		Network: Network{Mode: parent.Network.Mode}, Image: Image{Base: parent.Image.Base},
		instructions: parent.instructions, copies: slices.Clone(parent.copies),
	}}
}

// mergeWith merges the definition's lists with those of parent.
func (d definition) mergeWith(parent *Profile) *Profile {
	p := d.Profile
	p.Limits, p.WorkspaceMB = d.Limits.Limits, d.Limits.WorkspaceMB
	p.Tools = union(without(parent.Tools, d.Remove.Tools), p.Tools)
	p.Writes = union(without(parent.Writes, d.Remove.Writes), p.Writes)
	p.Commands = union(without(parent.Commands, d.Remove.Commands), p.Commands)
	p.anyProgram = parent.anyProgram && len(d.Commands)+len(d.Remove.Commands) == 0
	p.Network.Hosts = union(without(parent.Network.Hosts, d.Remove.Hosts), p.Network.Hosts)
	p.Image.Packages = union(without(parent.Image.Packages, d.Remove.Packages), p.Image.Packages)
	p.Image.Steps = slices.Concat(parent.Image.Steps, p.Image.Steps)
	replaced := slices.Concat(d.Remove.MCP, serverNames(p.MCP))
	kept := slices.DeleteFunc(slices.Clone(parent.MCP), func(s MCPServer) bool { return slices.Contains(replaced, s.Name) })
	p.MCP = slices.Concat(kept, p.MCP)
	return &p
}

func serverNames(servers []MCPServer) []string {
	names := make([]string, len(servers))
	for i, server := range servers {
		names[i] = server.Name
	}
	return names
}

func without(list, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(unwanted, item) })
}

// union returns a list with no spare capacity, so that callers who append to it share nothing.
func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return slices.Clip(list)
}

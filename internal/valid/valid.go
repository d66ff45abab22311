// Package valid holds the rules for names and lengths that several packages must agree on.
package valid

import "regexp"

// The limits are in characters.
const (
	LongestAgentName = 31
	LongestRole      = 1000
)

var (
	agentName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]+$`)
	modelName = regexp.MustCompile(`^[A-Za-z0-9][\w.:/@\[\]-]{0,199}$`)
)

// AgentName reports whether a name has the form in which agents' names are stored.
func AgentName(name string) bool { return len(name) <= LongestAgentName && agentName.MatchString(name) }

// ModelName reports whether a name can be a model's alias or id, and cannot be taken for a flag.
func ModelName(name string) bool { return modelName.MatchString(name) }

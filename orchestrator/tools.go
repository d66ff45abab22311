package orchestrator

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// A Tool runs outside the container, at an agent's request.
type Tool struct {
	ToolSpec
	// ReadsOnly is set if the tool changes nothing and starts no work. No other runs in plan mode.
	ReadsOnly bool
	// Offered says whether an agent gets the tool. Nil offers it to all.
	Offered func(agent store.Agent, profile *profiles.Profile) bool
	// Call returns the result for the model. input is whatever the container sent, so it may
	// not fit the schema. An error is shown to the model through Explain.
	Call func(ctx context.Context, run *Run, input json.RawMessage) (string, error)
}

// A ToolSpec is what the model is told about a Tool.
type ToolSpec struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the input.
	Schema json.RawMessage
}

func (o *Orchestrator) toolsFor(agent store.Agent, profile *profiles.Profile) []Tool {
	return slices.DeleteFunc(slices.Clone(o.tools), func(tool Tool) bool {
		return tool.Offered != nil && !tool.Offered(agent, profile)
	})
}

// plan describes the box for an agent's next turn.
func (o *Orchestrator) plan(agent store.Agent, profile *profiles.Profile, options TurnOptions) Plan {
	options.Model = cmp.Or(options.Model, agent.Model)
	plan := Plan{Agent: agent.Name, Profile: profile, Repositories: agent.Repositories(), TokenRepositories: agent.TokenRepositories(), TurnOptions: options}
	if profile.HasShell() {
		plan.Packages = agent.Packages
	}
	for _, tool := range o.toolsFor(agent, profile) {
		plan.Tools = append(plan.Tools, tool.ToolSpec)
	}
	return plan
}

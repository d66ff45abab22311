package orchestrator

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// A Tool runs outside the container, at an agent's request.
type Tool struct {
	ToolSpec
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

// plan describes the box for an agent's next message in a session.
func (o *Orchestrator) plan(agent store.Agent, profile *profiles.Profile, session string) Plan {
	plan := Plan{Agent: agent.Name, Profile: profile, Model: agent.Model, Session: session, Repository: agent.Repository}
	for _, tool := range o.toolsFor(agent, profile) {
		plan.Tools = append(plan.Tools, tool.ToolSpec)
	}
	return plan
}

// Call judges the call itself, since a container can send one that its CLI never announced.
func (h host) Call(ctx context.Context, name string, input json.RawMessage) (string, error) {
	const longestInput = 300
	tools := h.o.toolsFor(h.Agent, h.Profile)
	at := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == name })
	if at < 0 {
		return "", Problem("There is no such tool.")
	}
	action := Action{Kind: UseHostTool, Name: name, Input: input, Summary: name + " " + clip(string(input), longestInput)}
	if verdict := h.Decide(ctx, action); verdict.Refused {
		return "", Problem(verdict.Reason)
	}
	result, err := tools[at].Call(ctx, h.Run, input)
	if err != nil && !IsProblem(err) && !errors.Is(err, context.Canceled) {
		h.Log.Error("a tool failed", "tool", name, "error", err)
	}
	return result, err
}

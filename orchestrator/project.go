package orchestrator

import (
	"cmp"
	"context"
	"slices"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// A Setup says what counts of those files in a turn's folder that can run programs.
type Setup struct {
	// Files are their paths in the workspace.
	Files []string
	// SecretLinks are instruction files, and their imports, that are links to a file that may hold secrets. They are never loaded.
	SecretLinks []string
	// Trusted is set if an admin has trusted them as they are. Otherwise none of them applies.
	Trusted bool
	// LeavesOut is set if something is not loaded, of which people are told.
	LeavesOut bool
	// RunsAtStart is set if they run a program as the box starts, which must then wait for its message.
	RunsAtStart bool
	// Plugins are those that they turn on, and Servers the MCP servers that they define.
	Plugins []string
	Servers map[string]ProjectServer
}

// StartsPrograms reports whether hooks or MCP servers may run programs with no tool call.
func (s Setup) StartsPrograms(profile *profiles.Profile) bool {
	return s.Trusted || slices.ContainsFunc(profile.MCP, func(server profiles.MCPServer) bool { return len(server.Command) > 0 })
}

// A ProjectServer is an entry of a project's .mcp.json. Its values may name variables of the box.
type ProjectServer struct {
	Type    string            `json:"type"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

// ProjectFolder is where in its workspace an agent's project belongs, or empty if it has none.
func ProjectFolder(agent store.Agent) string {
	return cmp.Or(agent.Project, profiles.RepositoryFolder(agent.Repository))
}

// adjust lets the features complete the plan of a turn.
func (o *Orchestrator) adjust(ctx context.Context, agent store.Agent, plan *Plan) error {
	for _, h := range o.hooks {
		if h.AdjustPlan != nil {
			if err := h.AdjustPlan(ctx, agent, plan); err != nil {
				return err
			}
		}
	}
	return nil
}

// startBox starts a box for the run's own message.
func (r *Run) startBox(ctx context.Context, plan Plan) (box Box, err error) {
	r.startFailed = nil
	defer func() {
		if err != nil {
			r.abandonStart()
		}
	}()
	for _, h := range r.o.hooks {
		if h.BeforeStart != nil {
			failed, refusal := h.BeforeStart(ctx, r)
			if refusal != nil {
				return nil, refusal
			}
			r.startFailed = append(r.startFailed, failed)
		}
	}
	defer r.o.warm.giveWay()()
	waiting, done := r.o.warm.makeRoom()
	defer done()
	plan.Urgent = true
	plan.Progress = func(step string) {
		waiting(step)
		r.reply.showPreparing(ctx, step)
	}
	return r.o.prepareBox(ctx, r.Agent, plan)
}

package app

import (
	"slices"

	"github.com/disclaw/disclaw/internal/audit"
	"github.com/disclaw/disclaw/internal/consent"
	"github.com/disclaw/disclaw/internal/discord"
	"github.com/disclaw/disclaw/internal/dockertools"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

// plugFeatures adds each feature to the orchestrator. Their hooks are asked in this order.
func (in installation) plugFeatures() (features discord.Features) {
	features.Audit = audit.Plug(in.core, in.db)
	features.Consent = consent.Plug(in.core, in.db, in.pushesByRoute)
	in.core.Plug(orchestrator.Plugin{Tools: dockertools.Tools(dockertools.Options{
		Sandbox: in.boxes, Containers: in.cfg.DockerContainers, Confirm: features.Consent.Confirm,
	})})
	return features
}

// pushesByRoute is false for an agent with variables, since one of them may be a token of its own.
func (in installation) pushesByRoute(agent store.Agent) bool {
	return len(in.cfg.Variables(agent.Name)) == 0 &&
		slices.ContainsFunc(in.cfg.Routes(agent.Name, agent.Repository), func(route gateway.Route) bool { return route.Git })
}

package app

import (
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

func (in installation) routes(agent store.Agent) []gateway.Route {
	return in.cfg.Routes(agent.Name, agent.Repositories(), agent.TokenRepositories())
}

func (in installation) hasGitHub(agent store.Agent, repository string) bool {
	_, _, found := config.GitHubRoute(in.routes(agent), repository)
	return found
}

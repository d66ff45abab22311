package app

import (
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/feature/follow"
	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

func (in installation) plugFollow(tasks *task.Service) *follow.Service {
	return follow.Plug(in.core, follow.Options{
		Store: in.db, EndMerged: tasks.EndMerged, Log: in.log,
		Transport: &http.Transport{
			Proxy:           func(r *http.Request) (*url.URL, error) { return in.cfg.Proxy(r.URL) },
			IdleConnTimeout: 90 * time.Second,
		},
		HasRoute: func(agent store.Agent) bool {
			return slices.ContainsFunc(in.routes(agent), func(route gateway.Route) bool { return route.GitHubAPI != "" })
		},
		Route: func(agent store.Agent, repository string) (gateway.Route, bool) {
			route, _, found := config.GitHubRoute(in.routes(agent), repository)
			return route, found
		},
	})
}

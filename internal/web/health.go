package web

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/web/api"
)

const (
	// healthCacheTTL bounds the work that requests without a token can cause.
	healthCacheTTL = time.Second
	healthTimeout  = 6 * time.Second
)

// A healthCache holds the result of the last check.
type healthCache struct {
	mu     sync.Mutex
	at     time.Time
	health api.Health
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	health, status := s.checkHealth(r.Context()), http.StatusOK
	if !health.OK {
		status = http.StatusServiceUnavailable
	}
	writeJSON(w, status, health)
}

func (s *Server) checkHealth(ctx context.Context) api.Health {
	c := &s.healthCache
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.at) < healthCacheTTL {
		return c.health
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), healthTimeout)
	defer cancel()
	var unreachable []string
	check := func(part string, ok bool) bool {
		if !ok {
			unreachable = append(unreachable, part)
		}
		return ok
	}
	_, err := s.opts.Store.Install(ctx)
	c.health = api.Health{
		Database: check("the database", err == nil),
		Discord:  check("Discord", s.opts.DiscordConnected()),
		Docker:   check(cmp.Or(s.opts.Runtime, "Docker"), s.opts.PingRuntime(ctx) == nil),
		Runtime:  s.opts.Runtime,
	}
	for _, stuck := range s.core.AllStuck() {
		if stuck.EndsByItself {
			c.health.Waiting++
		} else {
			c.health.Stuck++
		}
	}
	// What is stuck does not fail the check: a supervisor would restart the process, which ends its runs and mends nothing.
	if len(unreachable) > 0 {
		c.health.Error = "DisClaw cannot reach " + strings.Join(unreachable, " or ") + ". Its log has the cause."
	}
	c.health.OK, c.at = c.health.Error == "", time.Now()
	return c.health
}

// listStuck reads nothing from the store, which may be what is stuck.
func (s *Server) listStuck(request) (api.StuckList, error) {
	list := api.StuckList{Stuck: []api.Stuck{}}
	for _, stuck := range s.core.AllStuck() {
		list.Stuck = append(list.Stuck, api.Stuck{
			Kind: stuck.Kind(), What: s.plain(stuck.What), Why: s.plain(stuck.Why), Agent: stuck.Agent, Since: stuck.Since, EndsByItself: stuck.EndsByItself,
		})
	}
	return list, nil
}

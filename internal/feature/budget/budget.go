// Package budget limits how fast people send messages and how much agents spend, and reports what
// has been spent. The ledger is the store's record of spending.
package budget

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Options are a Service's parts and settings.
type Options struct {
	Store *store.Store
	// Daily is for each agent that has no budget of its own, and Monthly for all together.
	Daily, Monthly store.Budget
	// MessagesPerMinute is for each person. Zero is no limit.
	MessagesPerMinute int
	// Location says when days and months begin.
	Location *time.Location
	Log      *slog.Logger
}

// A Service enforces the budgets of one orchestrator.
type Service struct {
	opts    Options
	orch    *orchestrator.Orchestrator
	store   *store.Store
	month   monthCache
	limits  atomic.Pointer[Limits]
	limiter throttle

	// mu lets one run or request at a time be checked, and guards the fields below.
	mu sync.Mutex
	// starting holds the runs that were allowed and may not be in the ledger yet, with their contexts.
	starting map[*orchestrator.Run]context.Context
	// reserved holds the model requests that were allowed and are not in the ledger yet.
	reserved map[*reservation]bool
	// released is closed and replaced whenever a reservation is released.
	released chan struct{}
}

// Plug adds the feature to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{
		opts: opts, orch: orch, store: opts.Store,
		starting: map[*orchestrator.Run]context.Context{}, reserved: map[*reservation]bool{}, released: make(chan struct{}),
	}
	s.SetLimits(Limits{Daily: opts.Daily, Monthly: opts.Monthly, MessagesPerMinute: opts.MessagesPerMinute})
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforeMessage: s.limiter.beforeMessage, BeforeTask: s.limiter.beforeMessage}})
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{
		BeforeTask: s.beforeTask, BeforeRun: s.beforeRun, BeforeRequest: s.beforeRequest,
		AfterUsage: s.afterUsage, AfterRun: s.afterRun,
	}})
	return s
}

// Limits are those of Options that may change.
type Limits struct {
	Daily, Monthly    store.Budget
	MessagesPerMinute int
}

// SetLimits counts from the next message or model request on, and for the requests that wait for room.
func (s *Service) SetLimits(limits Limits) {
	s.limits.Store(&limits)
	s.limiter.mu.Lock()
	s.limiter.perMinute = limits.MessagesPerMinute
	s.limiter.mu.Unlock()
	s.release(nil)
}

// LimitsDollars reports whether what an agent spends is bounded whatever its model costs.
func (s *Service) LimitsDollars(agent store.Agent) bool {
	limits := s.limits.Load()
	return cmp.Or(agent.Budget, &limits.Daily).USD > 0 || limits.Monthly.USD > 0
}

func (s *Service) now() time.Time { return time.Now().In(cmp.Or(s.opts.Location, time.Local)) }

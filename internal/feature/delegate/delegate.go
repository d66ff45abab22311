// Package delegate lets an agent delegate to the agents that an admin has linked it to.
//
// A delegation and its answer are ordinary messages, so nobody waits in a slot. Their source ids follow
// from the delegation's row, which makes every step safe to repeat after a crash.
package delegate

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// recheckEvery is how often open chains are checked without a signal, as when the chat is down.
const recheckEvery = 15 * time.Second

// Options are a Service's parts.
type Options struct {
	Store *store.Store
	// Files saves what goes with a delegation.
	Files *files.Service
	Log   *slog.Logger
}

// A Service passes delegations and answers between agents.
type Service struct {
	orch    *orchestrator.Orchestrator
	opts    Options
	changed retry.Signal

	// chainsMu is held from reading the chains until what follows from them is stored.
	chainsMu sync.Mutex

	linksMu sync.Mutex
	// hasLinks remembers, by agent id, who is offered the tools.
	hasLinks map[int64]bool
}

// Plug adds the feature to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{orch: orch, opts: opts, changed: retry.NewSignal(), hasLinks: map[int64]bool{}}
	orch.Plug(orchestrator.Plugin{
		Hooks: orchestrator.Hooks{Stop: s.stop, AfterReply: func(context.Context, store.Message) { s.changed.Send() }},
		Tools: []orchestrator.Tool{
			{ToolSpec: listAgentsSpec, Offered: s.offered, Call: s.listAgents, ReadsOnly: true},
			{ToolSpec: delegateSpec, Offered: s.offered, Call: s.delegate},
		},
	})
	return s
}

// Run returns answers to their askers, including those left by an earlier process, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	retry.Policy{First: recheckEvery, Max: recheckEvery, Notify: func(err error, _ time.Duration) {
		s.opts.Log.Error("cannot bring a delegation's answer back, will try again", "error", err)
	}}.Loop(ctx, s.changed, func(ctx context.Context) (time.Time, error) {
		next, err := s.reconcile(ctx)
		s.orch.ReportTry("delegations", orchestrator.Stuck{What: notice.Markdown("Bringing a delegation's answer back")}, err)
		return next, err
	})
}

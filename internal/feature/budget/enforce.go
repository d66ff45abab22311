package budget

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	warnAtPercent = 80
	// recheckDelay is how long a run is delayed when it cannot be checked yet.
	recheckDelay = 2 * time.Second
)

func checkUsedUp(quotas []Quota) error {
	if at := slices.IndexFunc(quotas, Quota.usedUp); at >= 0 {
		return notice.New("%s Then send your message again.", quotas[at].explain())
	}
	return nil
}

// beforeTask leaves budgets that cannot be read to beforeRun, which keeps the message.
func (s *Service) beforeTask(ctx context.Context, agent store.Agent, _ *orchestrator.Message) error {
	if quotas, err := s.quotas(ctx, agent); err == nil {
		return checkUsedUp(quotas)
	}
	return nil
}

func (s *Service) beforeRun(ctx context.Context, run *orchestrator.Run) error {
	if run.Message.Began { // Its run has been counted, and beforeRequest keeps it to the other limits.
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// This comes before the ledger is read, so a run that begins in between is not missed by both.
	maps.DeleteFunc(s.starting, func(other *orchestrator.Run, runCtx context.Context) bool {
		return runCtx.Err() != nil || other.ID() != 0
	})
	quotas, err := s.quotas(ctx, run.Agent)
	s.orch.ReportTry("budget:"+run.Agent.Name, orchestrator.Stuck{
		What: notice.New("Checking the budgets of %s", notice.Text(run.Agent.Name)), Agent: run.Agent.Name, Until: time.Now().Add(time.Minute),
	}, err)
	if err != nil {
		run.Log.Warn("cannot check the budgets", "error", err)
		return orchestrator.Delay{Until: time.Now().Add(recheckDelay), Reason: notice.Markdown("DisClaw cannot read its budgets just now. Your message is kept and will run by itself.")}
	}
	if err := checkUsedUp(quotas); err != nil {
		return err
	}
	for _, q := range quotas {
		// A run that is starting may still fail, and then this one fits the budget.
		if q.Measure == Runs && q.Used+s.startingUnder(q) >= q.Limit {
			return orchestrator.Delay{Until: time.Now().Add(recheckDelay), Reason: notice.Markdown("Waiting to see whether other messages take the last runs of the budget.")}
		}
	}
	s.starting[run] = ctx
	return nil
}

// startingUnder counts the starting runs that a quota covers.
func (s *Service) startingUnder(q Quota) (runs float64) {
	for run := range s.starting {
		if q.monthly() || run.Agent.ID == q.agent.ID {
			runs++
		}
	}
	return runs
}

// afterUsage only warns. A used-up budget stops the next request, so an answer that is paid for still arrives.
func (s *Service) afterUsage(ctx context.Context, run *orchestrator.Run, _ store.Usage) {
	s.warn(ctx, run, func(q Quota) bool { return q.Measure != Runs && !q.usedUp() })
}

func (s *Service) afterRun(ctx context.Context, run *orchestrator.Run, outcome orchestrator.Outcome) {
	// A run that a budget stopped has said so.
	s.warn(ctx, run, func(q Quota) bool { return q.Measure == Runs || !q.usedUp() || outcome.Kind == orchestrator.Answered })
}

// reloadAgent reads the agent again, so that a budget raised after a warning applies to the run in progress.
func (s *Service) reloadAgent(ctx context.Context, run *orchestrator.Run) store.Agent {
	if agent, err := s.store.AgentNamed(ctx, run.Agent.Name); err == nil {
		return agent
	}
	return run.Agent
}

// warn announces each limit that is nearly reached, once in its period.
func (s *Service) warn(ctx context.Context, run *orchestrator.Run, matters func(Quota) bool) {
	quotas, err := s.quotas(ctx, s.reloadAgent(ctx, run))
	if err != nil {
		run.Log.Error("cannot check the budgets", "error", err)
		return
	}
	for _, q := range quotas {
		if q.Percent() < warnAtPercent || !matters(q) {
			continue
		}
		key := fmt.Sprintf("budget:%d:%s:%g:%d", q.agent.ID, q.Measure, q.Limit, q.Resets.Unix())
		if err := s.orch.Announce(ctx, key, run.Message.ChannelID, store.Content{Notice: notice.New("⚠️ %s", q.explain())}); err != nil {
			run.Log.Error("cannot warn of a budget", "error", err)
		}
	}
}

// A reservation is what a model request may use before its real usage is in the ledger.
type reservation struct {
	agentID int64
	store.Usage
	// heldBy is the monthly quota that it last had to wait for, under the limits heldUnder.
	heldBy    Quota
	heldUnder *Limits
}

// beforeRequest lets a request through while its budgets have room. If the requests in progress
// may take what is left, it waits for their real usage, so that at most one request exceeds a limit.
func (s *Service) beforeRequest(ctx context.Context, run *orchestrator.Run, estimate store.Usage) (release func(), err error) {
	wanted := &reservation{agentID: run.Agent.ID, Usage: estimate}
	for {
		busy, err := s.reserve(ctx, run, wanted)
		if err != nil {
			return nil, err
		}
		if busy == nil {
			return func() { s.release(wanted) }, nil
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// reserve returns a channel if the reservation must wait, which closes when it may be tried again.
func (s *Service) reserve(ctx context.Context, run *orchestrator.Run, wanted *reservation) (busy <-chan struct{}, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Every release wakes all that wait, and hundreds may wait for the month's budget. Its use only
	// grows, so the ledger need not be read while the reservations take what was left before.
	limits := s.limits.Load()
	if wanted.heldUnder == limits && s.isFullyReserved(wanted.heldBy) {
		return s.released, nil
	}
	ctx = context.WithoutCancel(ctx) // A query that is cancelled may cost the store its connection.
	quotas, err := s.quotas(ctx, s.reloadAgent(ctx, run))
	if err != nil {
		run.Log.Error("cannot check the budgets", "error", err)
		return nil, orchestrator.Problem("Stopped, because DisClaw could not read its budgets. The log has the cause.")
	}
	quotas = slices.DeleteFunc(quotas, func(q Quota) bool { return q.Measure == Runs })
	if at := slices.IndexFunc(quotas, Quota.usedUp); at >= 0 {
		return nil, notice.New("Stopped midway. %s", quotas[at].explain())
	}
	if at := slices.IndexFunc(quotas, s.isFullyReserved); at >= 0 && wanted.Usage != (store.Usage{}) {
		if quotas[at].monthly() {
			wanted.heldBy, wanted.heldUnder = quotas[at], limits
		}
		return s.released, nil
	}
	s.reserved[wanted] = true
	return nil, nil
}

// isFullyReserved reports whether the reservations take all that is left of a limit.
func (s *Service) isFullyReserved(q Quota) bool {
	for other := range s.reserved {
		switch {
		case !q.monthly() && other.agentID != q.agent.ID:
		case q.Measure == Tokens:
			q.Used += float64(other.Tokens())
		default:
			q.Used += other.CostUSD
		}
	}
	return q.usedUp()
}

func (s *Service) release(held *reservation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.reserved, held)
	close(s.released)
	s.released = make(chan struct{})
}

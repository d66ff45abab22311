package watch

import (
	"context"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// A busy period is stored at every heartbeat. After a crash, it counts as lasting gracePeriod beyond the last.
	heartbeat   = 15 * time.Second
	gracePeriod = time.Minute
)

// A busyPeriod is a time in which changes are the agent's own: a run, or work such as an undo. A scan
// before it collects what people changed, and a scan after it adds the rest to the baseline. Both run
// in the background, so only a tool may have to wait for them, never the model.
type busyPeriod struct {
	// begun is closed when files may be changed, over when no more will be, and done when that is stored.
	begun, over, done chan struct{}
}

func (s *Service) beforePrompt(_ context.Context, run *orchestrator.Run, _ *orchestrator.Prompt) {
	if run.Message.Tree.IsTask() { // It works where no watch looks.
		return
	}
	// A run that loses its session is prompted twice.
	s.periods.LoadOrCompute(run, func() *busyPeriod { return s.begin(run.Agent) })
}

func (s *Service) beforeAction(ctx context.Context, run *orchestrator.Run, _ orchestrator.Action) orchestrator.Verdict {
	if period, ok := s.periods.Load(run); ok {
		select {
		case <-period.begun:
		case <-ctx.Done():
			return orchestrator.Refuse("The run has ended.")
		}
	}
	return orchestrator.Verdict{}
}

func (s *Service) afterRun(_ context.Context, run *orchestrator.Run, _ orchestrator.Outcome) {
	if period, ok := s.periods.LoadAndDelete(run); ok {
		s.end(period)
	}
}

func (s *Service) locked(agent store.Agent, tree store.Tree) (done func()) {
	if tree.IsTask() {
		return func() {}
	}
	period := s.begin(agent)
	<-period.begun
	return func() { s.end(period) }
}

func (s *Service) begin(agent store.Agent) *busyPeriod {
	period, set := &busyPeriod{make(chan struct{}), make(chan struct{}), make(chan struct{})}, s.setOf(agent)
	previous := set.latest.Swap(period)
	go func() { // end or Run waits for it
		defer close(period.done)
		if previous != nil {
			<-previous.done
		}
		set.busy.Store(true)
		defer set.busy.Store(false)
		// A stopped run has changed files too, so nothing cancels this.
		s.trackPeriod(context.Background(), agent, period)
	}()
	return period
}

func (s *Service) end(period *busyPeriod) {
	close(period.over)
	s.mu.Lock()
	if s.running {
		defer s.mu.Unlock()
		s.closing.Go(func() { <-period.done })
		return
	}
	s.mu.Unlock()
	<-period.done
}

func (s *Service) trackPeriod(ctx context.Context, agent store.Agent, period *busyPeriod) {
	saveBusy := func(w *watcher) error {
		w.BusyAt = time.Now()
		return s.save(ctx, w)
	}
	s.forEach(ctx, agent, func(w *watcher) error {
		s.rescan(ctx, agent, w, w.inInterruptedPeriod)
		return saveBusy(w)
	})
	close(period.begun)
	for {
		select {
		case <-time.After(heartbeat):
			s.forEach(ctx, agent, saveBusy)
		case <-period.over:
			s.forEach(ctx, agent, func(w *watcher) error {
				s.rescan(ctx, agent, w, func(time.Time) bool { return true })
				return s.save(ctx, w)
			})
			return
		}
	}
}

// inInterruptedPeriod reports whether a change may belong to a busy period that never had its closing scan.
func (w *watcher) inInterruptedPeriod(modified time.Time) bool {
	return !w.BusyAt.IsZero() && modified.Before(w.BusyAt.Add(gracePeriod))
}

package orchestrator

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/disclaw/disclaw/store"
)

// errShutdown is the cause given to runs that outlast the grace period.
var errShutdown = errors.New("DisClaw is shutting down")

// The queue hands stored messages to serve: one at a time for each agent, and a bounded number
// in all. The order is the store's.
type queue struct {
	store *store.Store
	log   *slog.Logger
	slots int
	serve func(context.Context, store.Agent, store.Message)
	woken chan struct{}

	mu sync.Mutex
	// lines holds the agents at work. A line outlasts its message's row: it is free only when
	// the container has exited.
	lines map[int64]*line
	// returning holds the lines that want their slot back, in order. They go before new work.
	returning []seat
}

// A line is an agent's turn to work.
type line struct {
	hasSlot bool
	// waits counts the run's open waits for a person.
	waits int
}

// A seat is a line's wish for its slot back. taken is closed when it has it.
type seat struct {
	line  *line
	taken chan struct{}
}

func newQueue(s *store.Store, log *slog.Logger, slots int, serve func(context.Context, store.Agent, store.Message)) *queue {
	return &queue{store: s, log: log, slots: slots, serve: serve, woken: make(chan struct{}, 1), lines: map[int64]*line{}}
}

// wake makes the queue look again.
func (q *queue) wake() {
	select {
	case q.woken <- struct{}{}:
	default:
	}
}

// run dispatches until ctx ends, then waits for the runs, cancelling them after grace.
func (q *queue) run(ctx context.Context, grace time.Duration) {
	runs, cancelRuns := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancelRuns(nil)
	var working sync.WaitGroup

	for ctx.Err() == nil {
		select {
		case <-time.After(q.dispatch(runs, &working)):
		case <-q.woken:
		case <-ctx.Done():
		}
	}

	defer time.AfterFunc(grace, func() { cancelRuns(errShutdown) }).Stop()
	working.Wait()
}

// dispatch starts all that can start, and returns how long to wait if nothing wakes the queue.
func (q *queue) dispatch(ctx context.Context, working *sync.WaitGroup) time.Duration {
	const (
		// Timers stand still while a desktop sleeps, so even a known wait is checked again.
		idle       = time.Minute
		afterError = time.Second
	)
	now := time.Now()
	for {
		message, agent, err := q.claim(ctx, now)
		if errors.Is(err, store.ErrNotFound) {
			break
		}
		if err != nil {
			q.log.Error("cannot read the queue", "error", err)
			return afterError
		}
		working.Go(func() {
			defer q.release(agent.ID)
			q.serve(ctx, agent, message)
		})
	}
	switch due, err := q.store.NextDue(ctx, now); {
	case errors.Is(err, store.ErrNotFound):
		return idle
	case err != nil:
		q.log.Error("cannot read the queue", "error", err)
		return afterError
	default:
		return min(time.Until(due), idle)
	}
}

func (q *queue) claim(ctx context.Context, now time.Time) (store.Message, store.Agent, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.working() >= q.slots {
		return store.Message{}, store.Agent{}, store.ErrNotFound
	}
	message, agent, err := q.store.Claim(ctx, now, slices.Collect(maps.Keys(q.lines)))
	if err == nil {
		q.lines[agent.ID] = &line{hasSlot: true}
	}
	return message, agent, err
}

func (q *queue) working() (count int) {
	for _, l := range q.lines {
		if l.hasSlot {
			count++
		}
	}
	return count
}

func (q *queue) release(agentID int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.lines, agentID)
	q.reseat()
}

// standBy gives up a line's slot for one wait. As many runs may wait as may work; one more keeps
// its slot, so that the number of containers stays bounded.
func (q *queue) standBy(agentID int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lines[agentID]
	l.waits++
	if waiting := len(q.lines) - q.working(); l.hasSlot && waiting < q.slots {
		l.hasSlot = false
		q.reseat()
	}
}

// resume ends one wait. The last returns once the line has a slot again.
func (q *queue) resume(ctx context.Context, agentID int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lines[agentID]
	if l.waits--; l.waits > 0 || l.hasSlot {
		return
	}
	seated := make(chan struct{})
	q.returning = append(q.returning, seat{l, seated})
	q.reseat()
	q.mu.Unlock()
	select {
	case <-seated:
	case <-ctx.Done():
	}
	q.mu.Lock()
	// If nothing waits for the verdict any more, the run is at work already, and counts as that.
	l.hasSlot = true
	q.returning = slices.DeleteFunc(q.returning, func(s seat) bool { return s.taken == seated })
}

// reseat hands free slots to returning lines, and the rest to new work.
func (q *queue) reseat() {
	for len(q.returning) > 0 && q.working() < q.slots {
		next := q.returning[0]
		next.line.hasSlot, q.returning = true, q.returning[1:]
		close(next.taken)
	}
	q.wake()
}

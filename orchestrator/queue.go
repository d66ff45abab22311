package orchestrator

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// Timers stand still while a desktop sleeps, so a wait for a known time is checked this often.
const recheck = time.Minute

// errShutdown is the cause given to runs that outlast the grace period.
var errShutdown = errors.New("DisClaw is shutting down")

// The queue starts runs for stored messages: one at a time in each tree, and a bounded number in
// all. The store holds the messages and their order.
type queue struct {
	*Orchestrator
	locks *treeLocks
	// isOpen is set while runs are started.
	isOpen atomic.Bool
}

// wake makes the queue look again.
func (q *queue) wake() { q.locks.freed.Send() }

// run dispatches until ctx ends, then waits for the runs, cancelling them after the grace period.
func (q *queue) run(ctx context.Context) {
	runs, cancelRuns := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancelRuns(nil)
	var working sync.WaitGroup

	q.isOpen.Store(true)
	for ctx.Err() == nil {
		wait := q.dispatch(runs, &working)
		q.queueMoved.Send()
		q.locks.freed.Wait(ctx, time.Now().Add(wait))
	}

	q.isOpen.Store(false)
	q.log.Info("stopping; any runs at work may finish first", "grace", q.opts.Grace)
	defer time.AfterFunc(q.opts.Grace, func() { cancelRuns(errShutdown) }).Stop()
	working.Wait()
}

// dispatch starts all that can start, and returns how long to wait if nothing wakes the queue.
func (q *queue) dispatch(ctx context.Context, working *sync.WaitGroup) time.Duration {
	now := time.Now()
	var wait time.Duration
	var err error
	for err == nil {
		err = q.startNext(ctx, now, working)
	}
	if errors.Is(err, store.ErrNotFound) {
		wait, err = q.showWaiting(ctx, now)
	}
	if q.ReportTry("queue", Stuck{What: notice.Markdown("The queue")}, err); err != nil {
		q.log.Error("cannot read the queue", "error", err)
		return time.Second
	}
	return wait
}

// startNext starts one run, or returns store.ErrNotFound.
func (q *queue) startNext(ctx context.Context, now time.Time, working *sync.WaitGroup) error {
	paused, err := q.pausedTrees(ctx)
	if err != nil {
		return err
	}
	return q.locks.lockForRun(func(busy []store.Tree) (*Run, error) {
		message, agent, err := q.store.Claim(ctx, now, append(busy, paused...))
		if err != nil {
			return nil, err
		}
		q.outbox.wake(message.ChannelID)
		run := q.newRun(ctx, agent, message)
		working.Go(func() {
			defer q.locks.unlock(message.Tree)
			run.serve(ctx)
		})
		return run, nil
	})
}

// showWaiting gives the messages that have to wait their reaction, and returns when the queue next needs a look.
func (q *queue) showWaiting(ctx context.Context, now time.Time) (time.Duration, error) {
	const (
		// idle is the longest wait, in case a wake-up was missed.
		idle = 15 * time.Minute
		// A shorter wait is not worth a reaction.
		noticeable = 500 * time.Millisecond
	)
	channelIDs, more, err := q.store.ShowAsWaiting(ctx, now.Add(-noticeable))
	if err != nil {
		return 0, err
	}
	q.outbox.wake(channelIDs...)
	wait := idle
	if more {
		wait = noticeable
	}
	due, err := q.store.NextDue(ctx, now)
	if errors.Is(err, store.ErrNotFound) {
		return wait, nil
	}
	return min(time.Until(due), wait, recheck), err
}

package orchestrator

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

const (
	// lookAheadAfter lets the runs that the queue has just started reach their prompt first.
	lookAheadAfter = 50 * time.Millisecond
	// A run that has had its box for this long is settled: it mostly waits for the model.
	settledAfter = time.Second
)

// lookAhead follows the queue until ctx ends. It shrinks the warm pool as runs begin, and starts what the next messages need.
func (o *Orchestrator) lookAhead(ctx context.Context) {
	var served []int64
	for o.queueMoved.Wait(ctx, time.Time{}); retry.Sleep(ctx, lookAheadAfter); o.queueMoved.Wait(ctx, time.Time{}) {
		size := o.warmSize()
		if o.warm.shrink(size); size == 0 || len(o.queue.locks.runs()) == 0 {
			continue
		}
		upcoming, err := o.store.Upcoming(ctx, time.Now())
		if err != nil {
			continue // The queue reports a store that fails.
		}
		upcoming = slices.DeleteFunc(upcoming, func(next store.Upcoming) bool { return next.Kind == store.Reset || o.performers[next.Kind] != nil })
		if !slices.ContainsFunc(upcoming, func(next store.Upcoming) bool { return o.waitsForSlot(ctx, next) }) {
			served = nil
			o.startSpares(upcoming)
		} else if slices.ContainsFunc(o.queue.locks.runs(), (*Run).isSettled) { // Shorter runs wait for the processor, which a start would take.
			served = o.prewarmQueued(ctx, upcoming, min(size, maxWarmStarts), served)
		}
	}
}

// prewarmQueued starts boxes for the first few messages that wait for a slot, except those served before, and returns their ids.
func (o *Orchestrator) prewarmQueued(ctx context.Context, upcoming []store.Upcoming, few int, before []int64) (served []int64) {
	for _, next := range upcoming {
		if len(served) == few || !o.waitsForSlot(ctx, next) {
			continue
		}
		if served = append(served, next.ID); slices.Contains(before, next.ID) {
			continue
		}
		if agent, err := o.store.Agent(ctx, next.AgentID); err == nil {
			request := o.warmRequest(next.Tree)
			request.isNear = true
			o.prewarm(ctx, agent, next, request)
		}
	}
	return served
}

// startSpares gives each run at work a spare for the box after its own: once, and once more if a message is queued behind it.
func (o *Orchestrator) startSpares(upcoming []store.Upcoming) {
	for _, r := range o.queue.locks.runs() {
		switch {
		case r.ahead.boxAt.Load() == nil || r.ahead.triedForQueued:
		case slices.ContainsFunc(upcoming, func(next store.Upcoming) bool { return next.Tree == r.Message.Tree }):
			r.ahead.triedForQueued = true
			r.startSpare(true)
		case !r.ahead.tried && r.isSettled() && r.Message.Conversation == r.Message.ChannelID:
			r.ahead.tried = true
			r.startSpare(false)
		}
	}
}

// runAhead is what lookAhead knows of a run. Only it uses the other fields than boxAt.
type runAhead struct {
	// boxAt is set while the run has its box. A spare that started earlier would be taken for that.
	boxAt                 atomic.Pointer[time.Time]
	tried, triedForQueued bool
}

func (r *Run) isSettled() bool {
	boxAt := r.ahead.boxAt.Load()
	return boxAt != nil && time.Since(*boxAt) >= settledAfter
}

// allowSpare lets lookAhead start a spare for the run, until done is called.
func (r *Run) allowSpare() (done func()) {
	r.ahead.boxAt.Store(new(time.Now()))
	r.o.queueMoved.Send()
	later := time.AfterFunc(settledAfter, r.o.queueMoved.Send)
	return func() {
		later.Stop()
		r.ahead.boxAt.Store(nil)
	}
}

// startSpare starts the container of the agent's next box. It takes another tree's place in the pool only if its message is queued.
func (r *Run) startSpare(isQueued bool) {
	keeper, ok := r.o.opts.Engine.(SpareKeeper)
	if !ok {
		return
	}
	request := r.o.warmRequest(r.Message.Tree)
	request.isNear, request.onlyIfRoom = isQueued, !isQueued
	request.mayStart = func() bool { return r.o.queue.locks.runOf(r.Message) == r }
	r.o.warm.addSpare(request, r.o.warmSize(), func(ctx context.Context) {
		if err := keeper.KeepSpare(ctx, r.o.plan(r.Agent, r.Profile, TurnOptions{})); err != nil {
			r.Log.Debug("a spare container ended unused", "error", err)
		}
	})
}

package orchestrator

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

// WithLock is WithTreeLock for an agent's own tree. Its tasks go on.
func (o *Orchestrator) WithLock(ctx context.Context, agent store.Agent, work func() error) error {
	return o.WithTreeLock(ctx, agent, agent.Tree(), work)
}

// WithTreeLock waits until no container works in one of an agent's trees, and starts none while work runs.
func (o *Orchestrator) WithTreeLock(ctx context.Context, agent store.Agent, tree store.Tree, work func() error) error {
	return o.withLock(ctx, tree, "Work on the agent's files, such as an undo, has to end first.", func() error {
		defer o.callLocked(agent, tree)()
		return work()
	})
}

// callLocked calls the Locked hooks. done tells them, in reverse order, that the work is over.
func (o *Orchestrator) callLocked(agent store.Agent, tree store.Tree) (done func()) {
	var ends []func()
	for _, h := range o.hooks {
		if h.Locked != nil {
			ends = append(ends, h.Locked(agent, tree))
		}
	}
	return func() {
		for _, end := range slices.Backward(ends) {
			end()
		}
	}
}

// Hold lets the run in a tree finish, and then starts no other until ctx ends. The people whose
// messages wait are told the reason. Unlike WithLock, it is for work that changes no file, and it pauses the tree's server.
func (o *Orchestrator) Hold(ctx context.Context, tree store.Tree, reason string) {
	_ = o.withLock(ctx, tree, reason, func() error { // It fails only when ctx ends.
		defer o.PauseServers(tree)()
		for retry.Sleep(ctx, time.Second) {
			channelIDs, err := o.store.NoteQueued(context.WithoutCancel(ctx), tree, notice.Markdown(reason).WithKind(notice.Waiting))
			if err != nil {
				o.log.Warn("cannot tell why messages wait", "tree", tree, "error", err)
			}
			o.outbox.wake(channelIDs...)
		}
		return nil
	})
}

// Suspend starts no further run in a tree until resume is called, or limit has passed. It does not wait for the one at work.
func (o *Orchestrator) Suspend(tree store.Tree, limit time.Duration) (resume func()) {
	l := o.queue.locks
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wanted[tree]++
	resume = sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.unwant(tree)
		l.freed.Send()
	})
	time.AfterFunc(limit, resume)
	return resume
}

func (o *Orchestrator) withLock(ctx context.Context, tree store.Tree, reason string, work func() error) error {
	if err := o.queue.locks.lock(ctx, tree, reason); err != nil {
		return err
	}
	defer o.queue.locks.unlock(tree)
	o.warm.discard(tree)
	return work()
}

// treeLocks lets one run or job work in a tree at a time, and shares a number of slots among the runs.
type treeLocks struct {
	slots int
	// freed is sent when a tree or a slot may have become free.
	freed retry.Signal

	mu sync.Mutex
	// A lock outlasts its message's state in the store: it is held until the container has exited.
	held map[store.Tree]*treeLock
	// wanted counts the callers of lock that wait, and of Suspend. They go before new runs, and so do slotWaiters.
	wanted      map[store.Tree]int
	slotWaiters []slotWaiter
}

// A treeLock is held for a run, or else for the reason given.
type treeLock struct {
	run      *Run
	reason   string
	released chan struct{}
	hasSlot  bool
	// waits counts the run's open waits for a person.
	waits int
}

// A slotWaiter is a run that gave up its slot to wait for a person, and wants one again.
type slotWaiter struct {
	lock    *treeLock
	granted chan struct{}
}

func newTreeLocks(slots int) *treeLocks {
	return &treeLocks{slots: slots, freed: retry.NewSignal(), held: map[store.Tree]*treeLock{}, wanted: map[store.Tree]int{}}
}

// lockForRun gives a slot and a lock to the run that start returns. It returns store.ErrNotFound if no slot is free.
func (l *treeLocks) lockForRun(start func(busy []store.Tree) (*Run, error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.freeSlots() <= 0 {
		return store.ErrNotFound
	}
	run, err := start(slices.AppendSeq(slices.Collect(maps.Keys(l.held)), maps.Keys(l.wanted)))
	if err == nil {
		l.held[run.Message.Tree] = &treeLock{run: run, hasSlot: true, released: make(chan struct{})}
	}
	return err
}

// lock takes a tree, with no slot, as soon as it is free.
func (l *treeLocks) lock(ctx context.Context, tree store.Tree, reason string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wanted[tree]++
	for l.held[tree] != nil && ctx.Err() == nil {
		l.await(ctx, l.held[tree].released)
	}
	l.unwant(tree)
	if ctx.Err() != nil {
		l.freed.Send()
		return ctx.Err()
	}
	l.held[tree] = &treeLock{reason: reason, released: make(chan struct{})}
	return nil
}

func (l *treeLocks) unwant(tree store.Tree) {
	if l.wanted[tree]--; l.wanted[tree] == 0 {
		delete(l.wanted, tree)
	}
}

func (l *treeLocks) unlock(tree store.Tree) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.held[tree].released)
	delete(l.held, tree)
	l.grantSlots()
}

// releaseSlot begins a run's wait for a person. As many runs may wait as may work; one more keeps
// its slot, so that the number of containers stays bounded.
func (l *treeLocks) releaseSlot(tree store.Tree) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lock := l.held[tree]
	lock.waits++
	if waiting := l.count(func(t *treeLock) bool { return t.run != nil && !t.hasSlot }); lock.hasSlot && waiting < l.slots {
		lock.hasSlot = false
		l.grantSlots()
	}
}

// regainSlot ends one wait. The last returns once the run has a slot again.
func (l *treeLocks) regainSlot(ctx context.Context, tree store.Tree) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lock := l.held[tree]
	if lock.waits--; lock.waits > 0 || lock.hasSlot {
		return
	}
	waiter := slotWaiter{lock, make(chan struct{})}
	l.slotWaiters = append(l.slotWaiters, waiter)
	l.grantSlots()
	l.await(ctx, waiter.granted)
	// If ctx has ended, the agent is at work again without the answer, and counts as that.
	lock.hasSlot = true
	l.slotWaiters = slices.DeleteFunc(l.slotWaiters, func(other slotWaiter) bool { return other == waiter })
}

// await lets go of mu while it waits.
func (l *treeLocks) await(ctx context.Context, event chan struct{}) {
	l.mu.Unlock()
	defer l.mu.Lock()
	select {
	case <-event:
	case <-ctx.Done():
	}
}

// grantSlots hands free slots to their waiters, and the rest to new runs.
func (l *treeLocks) grantSlots() {
	for ; len(l.slotWaiters) > 0 && l.freeSlots() > 0; l.slotWaiters = l.slotWaiters[1:] {
		l.slotWaiters[0].lock.hasSlot = true
		close(l.slotWaiters[0].granted)
	}
	l.freed.Send()
}

func (l *treeLocks) freeSlots() int {
	return l.slots - l.count(func(t *treeLock) bool { return t.hasSlot })
}

func (l *treeLocks) count(counts func(*treeLock) bool) (count int) {
	for _, lock := range l.held {
		if counts(lock) {
			count++
		}
	}
	return count
}

// of returns a copy of a tree's lock, and whether it is held.
func (l *treeLocks) of(tree store.Tree) (lock treeLock, held bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[tree] == nil {
		return lock, false
	}
	return *l.held[tree], true
}

// runOf returns the run of a message, or nil if it has none now.
func (l *treeLocks) runOf(message store.Message) *Run {
	if lock, _ := l.of(message.Tree); lock.run != nil && lock.run.Message.ID == message.ID {
		return lock.run
	}
	return nil
}

func (l *treeLocks) runs() (runs []*Run) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lock := range l.held {
		if lock.run != nil {
			runs = append(runs, lock.run)
		}
	}
	return runs
}

func (l *treeLocks) isFull() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.freeSlots() <= 0
}

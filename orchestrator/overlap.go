package orchestrator

import (
	"context"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// An agent's runs in different trees overlap, and share its workspace.

const (
	// maxStarts boxes are started for a run before it waits for startDelay.
	maxStarts  = 3
	startDelay = 30 * time.Second
	cloneDelay = 2 * time.Second
)

// Trees lists an agent's own tree, and then those of its tasks.
func (o *Orchestrator) Trees(ctx context.Context, agentID int64) ([]store.Tree, error) {
	return o.store.Trees(ctx, store.Agent{ID: agentID})
}

// WithAllLocks is WithLock for all the trees that an agent has now.
func (o *Orchestrator) WithAllLocks(ctx context.Context, agent store.Agent, work func() error) error {
	trees, err := o.store.Trees(ctx, agent)
	if err != nil {
		return err
	}
	// The agent's own tree is taken last, since a merge waits for that while it holds its task's.
	for _, tree := range trees {
		inner := work
		work = func() error { return o.WithTreeLock(ctx, agent, tree, inner) }
	}
	return work()
}

// overlaps reports whether another run of the agent is at work.
func (r *Run) overlaps() bool {
	return slices.ContainsFunc(r.o.queue.locks.runs(), func(other *Run) bool { return other != r && other.Agent.ID == r.Agent.ID })
}

// getBox gives the run a warm box or a new one. It replaces one that may have loaded what another run or a server changed meanwhile.
func (r *Run) getBox(ctx context.Context, start TurnOptions) error {
	for range maxStarts {
		plan := r.o.plan(r.Agent, r.Profile, turnOptions(r.chosen, start))
		plan.Folder = r.Task.Folder()
		if err := r.o.adjust(ctx, r.Agent, &plan); err != nil {
			return err
		}
		r.Folder, r.Setup = plan.Folder, plan.Setup
		overlapped, served := r.overlaps(), r.o.WatchServers(r.Agent.ID)
		var checks []func() bool
		for _, h := range r.o.hooks {
			if h.WatchStart != nil {
				checks = append(checks, h.WatchStart(ctx, r))
			}
		}
		r.box = r.o.warm.take(ctx, r.Message.Tree, plan)
		if r.wasWarm = r.box != nil; !r.wasWarm {
			box, err := r.startBox(ctx, plan)
			if err != nil {
				return err
			}
			r.box = box
		}
		if !overlapped && !r.overlaps() && !served() || !slices.ContainsFunc(checks, func(unchanged func() bool) bool { return !unchanged() }) {
			return nil
		}
		r.Log.Warn("what a box loads was changed while it started")
		r.closeBox()
		r.abandonStart()
	}
	for _, serving := range r.o.Servings(r.Agent.ID) { // Unlike a run, it would not end by itself.
		serving.EndAtLimit(Problem("The agent's instructions or hooks kept changing while it ran, so no turn could start."))
	}
	return notAllowed{Delay{Until: time.Now().Add(startDelay), Reason: notice.Markdown("This agent's instructions or hooks keep changing " +
		"while it works in another thread. Your message is kept, and runs by itself once they stay as they are.")}}
}

// abandonStart tells the hooks of BeforeStart that their box will get no prompt.
func (r *Run) abandonStart() {
	for _, failed := range slices.Backward(r.startFailed) {
		failed()
	}
	r.startFailed = nil
}

// cloneBeforeRun makes the clones that a message would otherwise overtake. They need the agent's own tree.
func (r *Run) cloneBeforeRun(ctx context.Context) error {
	finish := func() error { return r.o.finishClone(ctx, r.Agent, func() { r.reply.showPreparing(ctx, cloning) }) }
	if !r.Message.Tree.IsTask() {
		if err := finish(); err != nil {
			return err
		}
		return r.addBeforeRun(ctx)
	}
	// A task needs only the first repository. It must not wait with its slot, which the tree's holder may need.
	if needed, err := r.o.needsClone(ctx, r.Agent); !needed {
		return err
	}
	if !r.o.queue.locks.tryLock(r.Agent.Tree(), cloning) {
		return notAllowed{Delay{Until: time.Now().Add(cloneDelay), Reason: notice.Markdown(cloning)}}
	}
	defer r.o.queue.locks.unlock(r.Agent.Tree())
	return finish()
}

// tryLock takes a tree, with no slot, if it is free.
func (l *treeLocks) tryLock(tree store.Tree, reason string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	isFree := l.held[tree] == nil
	if isFree {
		l.held[tree] = &treeLock{reason: reason, released: make(chan struct{})}
	}
	return isFree
}

package orchestrator

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/disclaw/disclaw/store"
)

const (
	// warmLife is how long a box that was started ahead waits for a message.
	warmLife = 5 * time.Minute
	// A warm box that takes longer than this is building an image, which a run can show in its channel.
	maxWarmWait = 2 * time.Second
)

// Prewarm starts a box ahead for an idle agent, because a person is about to write to it.
func (o *Orchestrator) Prewarm(ctx context.Context, by Person, agent store.Agent, channelID string) {
	if tree, err := o.store.TreeOf(ctx, agent, channelID); err == nil && o.CheckAgent(by, agent) == nil {
		o.prewarm(ctx, agent, tree, channelID, func() bool {
			_, isLocked := o.queue.locks.of(tree)
			return !isLocked
		})
	}
}

// prewarmAfter starts the next box of a run's conversation, unless other work would have to wait for that.
func (o *Orchestrator) prewarmAfter(ctx context.Context, r *Run) {
	o.warm.discard(r.Message.Tree) // whatever was started meanwhile has missed this run
	// A plan may wait for days, and its approval needs a box in another mode.
	if o.settings.Load().WarmBoxes == 0 || r.Message.Conversation != r.Message.ChannelID || r.IsPlanning() {
		return
	}
	if waiting, err := o.store.ChannelsWithQueued(ctx); err != nil || len(waiting) > 0 {
		return
	}
	// The agent may have been changed or deleted during the run.
	if agent, err := o.store.AgentNamed(ctx, r.Agent.Name); err == nil {
		o.prewarm(ctx, agent, r.Message.Tree, r.Message.Conversation, func() bool { return true })
	}
}

// prewarm does nothing if it cannot, since the run then starts its own box and reports the cause.
func (o *Orchestrator) prewarm(ctx context.Context, agent store.Agent, tree store.Tree, conversation string, mayStart func() bool) {
	settings := o.settings.Load()
	profile, known := settings.Profiles.Get(agent.Profile)
	if settings.WarmBoxes == 0 || !known {
		return
	}
	task, err := o.store.TaskOf(ctx, tree)
	if err != nil || tree.IsTask() && task.State != store.TaskReady {
		return
	}
	chosen, err := o.store.Options(ctx, agent.ID, conversation)
	if err != nil || !o.pausedFor(o.modelOf(agent, chosen.Model)).IsEmpty() {
		return
	}
	session, err := o.store.Session(ctx, agent.ID, conversation)
	if err != nil {
		return
	}
	start, err := o.startOf(ctx, session)
	if err != nil {
		return
	}
	plan := o.plan(agent, profile, turnOptions(chosen, start))
	plan.Folder = task.Folder()
	if o.adjust(ctx, agent, &plan) != nil || plan.Setup.RunsAtStart {
		return
	}
	o.warm.add(tree, plan, settings.WarmBoxes, mayStart, func(ctx context.Context) Box {
		box, err := o.prepareBox(ctx, agent, plan, func(string) {})
		if err != nil {
			o.log.Debug("cannot start a container ahead", "agent", agent.Name, "error", err)
			return nil
		}
		o.log.Info("container started ahead", "agent", agent.Name)
		return box
	})
}

// The warmPool holds at most one box for each tree, the least recently wanted first. Like any box, a
// warm one serves one message.
type warmPool struct {
	log     *slog.Logger
	mu      sync.Mutex
	boxes   []*warmBox
	closed  bool
	running sync.WaitGroup
}

type warmBox struct {
	tree store.Tree
	plan Plan
	// isSecondTry is set if it replaces one that went stale. In some workspaces they always do.
	isSecondTry bool
	// ready is closed once box is set, or stays nil because it could not be prepared.
	ready chan struct{}
	box   Box
	// drop ends the wait for a message. gone is closed once the box has exited or was taken.
	drop        context.CancelFunc
	taken, gone chan struct{}
	expiry      *time.Timer
}

// add starts a box unless the tree has the same one already, and drops the oldest beyond size.
func (p *warmPool) add(tree store.Tree, plan Plan, size int, mayStart func() bool, prepare func(context.Context) Box) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || !mayStart() {
		return
	}
	old := p.remove(tree)
	samePlan := old != nil && reflect.DeepEqual(old.plan, plan)
	if samePlan && (old.isSecondTry || old.isUsable()) {
		old.expiry.Reset(warmLife)
		p.boxes = append(p.boxes, old)
		return
	} else if old != nil {
		old.drop()
	}
	if len(p.boxes) >= size {
		p.remove(p.boxes[0].tree).drop()
	}
	ctx, drop := context.WithCancel(context.Background())
	next := &warmBox{
		tree: tree, plan: plan, isSecondTry: samePlan, drop: drop, expiry: time.AfterFunc(warmLife, drop),
		ready: make(chan struct{}), taken: make(chan struct{}), gone: make(chan struct{}),
	}
	p.boxes = append(p.boxes, next)
	p.running.Go(func() { p.keep(ctx, next, prepare) })
}

// keep prepares a box, and closes it unless a run takes it before ctx ends.
func (p *warmPool) keep(ctx context.Context, w *warmBox, prepare func(context.Context) Box) {
	defer close(w.gone)
	defer w.expiry.Stop()
	w.box = prepare(ctx)
	close(w.ready)
	if w.box != nil {
		select {
		case <-w.taken:
			return
		case <-ctx.Done():
		}
		if err := w.box.Close(); err != nil {
			p.log.Warn("cannot close a container that was started ahead", "agent", w.plan.Agent, "error", err)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.boxes = slices.DeleteFunc(p.boxes, func(other *warmBox) bool { return other == w })
}

// isUsable is true of a box that is still starting, since it may yet turn out well.
func (w *warmBox) isUsable() bool {
	return !isClosed(w.ready) || w.box != nil && !w.box.Stale()
}

// remove is called with mu held.
func (p *warmPool) remove(tree store.Tree) (w *warmBox) {
	if at := slices.IndexFunc(p.boxes, func(w *warmBox) bool { return w.tree == tree }); at >= 0 {
		w = p.boxes[at]
		p.boxes = slices.Delete(p.boxes, at, at+1)
	}
	return w
}

// take returns the tree's box if it is the one that plan would give now, or else nil.
func (p *warmPool) take(ctx context.Context, tree store.Tree, plan Plan) Box {
	p.mu.Lock()
	w := p.remove(tree)
	p.mu.Unlock()
	if w == nil {
		return nil
	}
	defer w.drop()
	if !reflect.DeepEqual(w.plan, plan) {
		return nil
	}
	select {
	case <-w.ready:
	case <-time.After(maxWarmWait):
		return nil
	case <-ctx.Done():
		return nil
	}
	if !w.isUsable() {
		return nil
	}
	select {
	case w.taken <- struct{}{}:
		return w.box
	case <-w.gone: // it has just expired
		return nil
	}
}

// discard returns once the tree's box, if it has one, has exited.
func (p *warmPool) discard(tree store.Tree) {
	p.mu.Lock()
	w := p.remove(tree)
	p.mu.Unlock()
	if w != nil {
		w.drop()
		<-w.gone
	}
}

// close starts no more, and returns once all boxes have exited.
func (p *warmPool) close() {
	p.mu.Lock()
	p.closed = true
	for _, w := range p.boxes {
		w.drop()
	}
	p.mu.Unlock()
	p.running.Wait()
}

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
	// maxWarmStarts boxes are started ahead at once, less those that runs are starting for themselves.
	maxWarmStarts = 2
	// A start is slow after this long, or once it reports a step, such as building an image. Nothing waits for it then.
	slowStart = 10 * time.Second
	// A box whose message is near goes last for this long.
	nearFor = time.Minute
)

// The warmPool holds at most one box for each tree, or while that is at work a spare. Like any box, a warm one serves one message.
// prewarm.go says who gets one, and warmsize.go how many there are and how long they wait.
type warmPool struct {
	log *slog.Logger
	// starts holds a value for each start that is under way.
	starts chan struct{}

	mu sync.Mutex
	// boxes has the least recently wanted first.
	boxes []*warmBox
	// alive also has those that were dropped, until they are gone.
	alive []*warmBox
	// waits is above zero while the pool stays empty for a start that waits.
	waits   int
	closed  bool
	running sync.WaitGroup
}

// A warmRequest asks for a box in a tree.
type warmRequest struct {
	tree store.Tree
	life time.Duration
	// isNear is set if the message is being typed, or is queued already.
	isNear bool
	// onlyIfRoom drops no other tree's box for this one.
	onlyIfRoom bool
	// mayStart is asked while the pool is locked. A spare does not expire while it is true.
	mayStart func() bool
}

type warmBox struct {
	tree store.Tree
	plan Plan
	// isSpare is set if it is only a container, which the engine holds for the agent's next box.
	isSpare bool
	// isSecondTry is set if it replaces one that went stale. In some workspaces they always do.
	isSecondTry bool
	// begun is closed when its start begins, and slow if that turns out slow.
	// ready is closed once box is set, or stays nil because it could not be prepared.
	begun, slow, ready chan struct{}
	box                Box
	// drop ends the wait for a message. gone is closed once the box has exited or was taken.
	drop             context.CancelFunc
	taken, gone      chan struct{}
	expiry           *time.Timer
	until, nearUntil time.Time
}

// add starts a box unless the tree has the same one already, and drops the least wanted beyond size.
func (p *warmPool) add(request warmRequest, plan Plan, size int, prepare func(context.Context, Plan) Box) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || p.waits > 0 || size == 0 || !request.mayStart() {
		return
	}
	old := p.remove(request.tree)
	samePlan := old != nil && !old.isSpare && reflect.DeepEqual(old.plan, plan)
	if samePlan && (old.isSecondTry || old.isUsable()) {
		p.put(old, request)
		return
	}
	if old != nil && !old.isSpare {
		old.drop()
	} else if old == nil && request.onlyIfRoom && len(p.boxes) >= size {
		return
	}
	p.insert(&warmBox{plan: plan, isSecondTry: samePlan}, request, size, func(ctx context.Context, w *warmBox) {
		p.start(ctx, w, prepare)
		close(w.ready)
		if old != nil { // If it is a spare, the start has had its chance to take it.
			old.drop()
			<-old.gone
		}
		p.keep(ctx, w)
	})
}

// addSpare calls keep, which is a SpareKeeper's, unless the tree has something already.
func (p *warmPool) addSpare(request warmRequest, size int, keep func(context.Context)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || p.waits > 0 || size == 0 || p.find(request.tree) != nil || request.onlyIfRoom && len(p.boxes) >= size || !request.mayStart() {
		return
	}
	p.insert(&warmBox{isSpare: true}, request, size, func(ctx context.Context, _ *warmBox) { keep(ctx) })
}

// insert is called with mu held. w stays in the pool while live runs, whose context ends when w is dropped.
func (p *warmPool) insert(w *warmBox, request warmRequest, size int, live func(context.Context, *warmBox)) {
	p.dropBeyond(size - 1)
	ctx, drop := context.WithCancel(context.Background())
	w.tree, w.drop = request.tree, drop
	w.expiry = time.AfterFunc(request.life, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if w.isSpare && p.find(w.tree) == w && request.mayStart() {
			w.expiry.Reset(request.life)
		} else {
			drop()
		}
	})
	for _, event := range []*chan struct{}{&w.begun, &w.slow, &w.ready, &w.taken, &w.gone} {
		*event = make(chan struct{})
	}
	p.put(w, request)
	p.alive = append(p.alive, w)
	p.running.Go(func() {
		defer close(w.gone)
		live(ctx, w)
		p.mu.Lock()
		defer p.mu.Unlock()
		w.expiry.Stop()
		p.alive = slices.DeleteFunc(p.alive, func(other *warmBox) bool { return other == w })
		p.boxes = slices.DeleteFunc(p.boxes, func(other *warmBox) bool { return other == w })
	})
}

// renew gives the tree's box, whatever its plan, the request's life. It reports whether there is one.
func (p *warmPool) renew(request warmRequest) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.removeBox(request.tree)
	if w != nil {
		p.put(w, request)
	}
	return w != nil
}

// put is called with mu held, and never shortens a box's life.
func (p *warmPool) put(w *warmBox, request warmRequest) {
	if until := time.Now().Add(request.life); until.After(w.until) {
		w.until = until
		w.expiry.Reset(request.life)
	}
	if request.isNear {
		w.nearUntil = time.Now().Add(nearFor)
	}
	p.boxes = append(p.boxes, w)
}

// dropBeyond is called with mu held. The boxes that would expire first go first.
func (p *warmPool) dropBeyond(size int) {
	now := time.Now()
	rank := func(w *warmBox) time.Time {
		if w.nearUntil.After(now) {
			return w.nearUntil.Add(maxWarmLife)
		}
		return w.until
	}
	for len(p.boxes) > size {
		p.remove(slices.MinFunc(p.boxes, func(a, b *warmBox) int { return rank(a).Compare(rank(b)) }).tree).drop()
	}
}

// shrink does not wait for the boxes that it drops to exit.
func (p *warmPool) shrink(size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropBeyond(size)
}

// makeRoom is for a start that may have to wait, as for a quota or an image. Once it calls waiting, the
// pool is empty until done is called. A box that was started meanwhile could take the room that it waits for.
func (p *warmPool) makeRoom() (waiting func(step string), done func()) {
	reported := 0
	waiting = func(string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		reported++
		p.waits++
		p.dropBeyond(0)
	}
	return waiting, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.waits -= reported
	}
}

// keep closes a box unless a run takes it before ctx ends.
func (p *warmPool) keep(ctx context.Context, w *warmBox) {
	if w.box == nil {
		return
	}
	select {
	case <-w.taken:
	case <-ctx.Done():
		if err := w.box.Close(); err != nil {
			p.log.Warn("cannot close a container that was started ahead", "agent", w.plan.Agent, "error", err)
		}
	}
}

// start waits for its turn among the starts.
func (p *warmPool) start(ctx context.Context, w *warmBox, prepare func(context.Context, Plan) Box) {
	select {
	case p.starts <- struct{}{}:
	case <-ctx.Done():
		return
	}
	endTurn := sync.OnceFunc(func() { <-p.starts })
	defer endTurn()
	if ctx.Err() != nil {
		return
	}
	close(w.begun)
	markSlow := sync.OnceFunc(func() { close(w.slow); endTurn() })
	defer time.AfterFunc(slowStart, markSlow).Stop()
	plan := w.plan // w.plan is compared, and a function never compares as equal.
	plan.Progress = func(string) { markSlow() }
	w.box = prepare(ctx, plan)
}

// giveWay counts a run's own start among the starts, without making it wait, until done is called or it is slow.
func (p *warmPool) giveWay() (done func()) {
	select {
	case p.starts <- struct{}{}:
	default:
		return func() {}
	}
	endTurn := sync.OnceFunc(func() { <-p.starts })
	slow := time.AfterFunc(slowStart, endTurn)
	return func() { slow.Stop(); endTurn() }
}

// isUsable is true of a box that is still starting, since it may yet turn out well.
func (w *warmBox) isUsable() bool {
	return !isClosed(w.ready) || w.box != nil && !w.box.Stale()
}

// find, remove and removeBox are called with mu held, and return nil if the tree has nothing.
func (p *warmPool) find(tree store.Tree) *warmBox {
	if at := slices.IndexFunc(p.boxes, func(w *warmBox) bool { return w.tree == tree }); at >= 0 {
		return p.boxes[at]
	}
	return nil
}

func (p *warmPool) remove(tree store.Tree) *warmBox {
	w := p.find(tree)
	p.boxes = slices.DeleteFunc(p.boxes, func(other *warmBox) bool { return other == w })
	return w
}

// removeBox leaves a spare.
func (p *warmPool) removeBox(tree store.Tree) *warmBox {
	if w := p.find(tree); w == nil || w.isSpare {
		return nil
	}
	return p.remove(tree)
}

// take returns the tree's box if it is the one that plan would give now, or else nil.
// It does not wait for an unfit one to exit: that has had no prompt and is killed, so it adds no turn to the session.
func (p *warmPool) take(ctx context.Context, tree store.Tree, plan Plan) Box {
	p.mu.Lock()
	w := p.removeBox(tree)
	p.mu.Unlock()
	if w == nil {
		return nil
	}
	defer w.drop()
	if !isClosed(w.begun) || !reflect.DeepEqual(w.plan, plan) {
		return nil
	}
	select {
	case <-w.ready:
	case <-w.slow: // The run's own start can show its steps in the channel.
	case <-ctx.Done():
	}
	if !isClosed(w.ready) || !w.isUsable() {
		return nil
	}
	select {
	case w.taken <- struct{}{}:
		return w.box
	case <-w.gone: // it has just expired
		return nil
	}
}

// discard returns once the tree's box or spare has exited, and any that was dropped earlier.
func (p *warmPool) discard(tree store.Tree) {
	p.mu.Lock()
	if w := p.remove(tree); w != nil {
		w.drop()
	}
	leaving := slices.DeleteFunc(slices.Clone(p.alive), func(w *warmBox) bool { return w.tree != tree })
	p.mu.Unlock()
	for _, w := range leaving {
		<-w.gone
	}
}

// discardBox returns once the tree's box, if it has one, has exited. It leaves a spare.
func (p *warmPool) discardBox(tree store.Tree) {
	p.mu.Lock()
	w := p.removeBox(tree)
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
	p.dropBeyond(0)
	p.mu.Unlock()
	p.running.Wait()
}

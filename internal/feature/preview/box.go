package preview

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// A preview that was used within keptFor does not make room for another.
	keptFor = 5 * time.Minute

	errStopped      = orchestrator.Problem("The preview was stopped while it started.")
	errShuttingDown = orchestrator.Problem("DisClaw is shutting down. Try again once it is back.")
	errNeedsAgent   = orchestrator.Problem("The preview has stopped, and its command needs an admin's consent to run again. Ask the agent to start it.")
)

func errFailed(cause string) error {
	return notice.New("The preview has failed. %s Ask the agent to mend it, or try again with %s.", notice.Text(cause), notice.Command("preview"))
}

// A box is one life of a preview's command.
type box struct {
	Preview
	// ctx ends when the box is to stop. gone is closed once it has.
	ctx  context.Context
	stop context.CancelFunc
	gone chan struct{}
	// ready is closed once server or err is set.
	ready  chan struct{}
	server orchestrator.Server
	err    error
	// grants are the agent's approvals, as they were last seen by the holder of the tree.
	grants []string
	// wantedAt is when the box started or a person last wrote in its tree. Service.mu guards it and usedAt.
	wantedAt, usedAt time.Time
	// isOutdated is set once the settings that it was started under have changed.
	isOutdated atomic.Bool
}

func (b *box) isReady() bool {
	select {
	case <-b.ready:
		return b.err == nil
	default:
		return false
	}
}

func (b *box) await(ctx context.Context) error {
	select {
	case <-b.ready:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Service) boxOf(tree store.Tree) *box {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.boxes[tree]
}

// findBox calls matches with mu held.
func (s *Service) findBox(matches func(*box) bool) *box {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.boxes {
		if matches(b) {
			return b
		}
	}
	return nil
}

// wake returns a preview's box, which may still be starting.
func (s *Service) wake(ctx context.Context, id string) (b *box, err error) {
	live := func(b *box) bool { return b.ID == id && b.ctx.Err() == nil }
	if b = s.findBox(live); b != nil {
		return b, nil
	}
	err = s.withPreview(ctx, id, func(p Preview) (err error) {
		if b = s.findBox(live); b != nil {
			return nil
		}
		s.endBox(p.Tree) // One that is on its way out may yet store its failure.
		switch p, err = s.ByID(ctx, id); {
		case err != nil:
			return err
		case p.NeededConsent:
			return errNeedsAgent
		case p.State == Failed:
			return errFailed(p.Failure)
		}
		b, err = s.launch(ctx, p, true)
		return err
	})
	return b, err
}

// launch starts a box in the background, for the holder of a tree that has none. Its channel is told if it fails later,
// and with tellStart also if it fails to start.
func (s *Service) launch(ctx context.Context, p Preview, tellStart bool) (*box, error) {
	grants, err := s.opts.Store.ApprovalKeys(ctx, p.AgentID)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lifetime.Err() != nil {
		return nil, errShuttingDown
	}
	leaving, err := s.makeRoom()
	if err != nil {
		return nil, err
	}
	b := &box{Preview: p, grants: grants, ready: make(chan struct{}), gone: make(chan struct{}), wantedAt: time.Now(), usedAt: time.Now()}
	b.ctx, b.stop = context.WithCancel(s.lifetime)
	s.boxes[p.Tree] = b
	s.tendWanted.Send()
	go func() {
		for _, other := range leaving {
			<-other.gone
		}
		s.keep(b, tellStart)
	}()
	return b, nil
}

// makeRoom stops the box that has gone unused the longest, if there is no room for another. It returns
// those that have yet to exit. It is called with mu held.
func (s *Service) makeRoom() (leaving []*box, err error) {
	boxes := slices.SortedFunc(maps.Values(s.boxes), func(a, b *box) int { return a.usedAt.Compare(b.usedAt) })
	isLeaving := func(b *box) bool { return b.ctx.Err() != nil }
	if staying := slices.DeleteFunc(slices.Clone(boxes), isLeaving); len(staying) >= int(s.maxRunning.Load()) {
		at := slices.IndexFunc(staying, func(b *box) bool { return !s.inTurn[b.Tree] && time.Since(b.usedAt) >= keptFor })
		if at < 0 {
			return nil, notice.New("There is room for %s at once, and all were used in the last %.0f minutes. Stop one with %s, or try again later.",
				notice.Counted(s.maxRunning.Load(), "preview"), keptFor.Minutes(), notice.Command("preview"))
		}
		staying[at].stop()
	}
	return slices.DeleteFunc(boxes, func(b *box) bool { return !isLeaving(b) }), nil
}

// keep is a box's whole life.
func (s *Service) keep(b *box, tellStart bool) {
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.boxes, b.Tree)
		close(b.gone)
	}()
	lasting, log := context.WithoutCancel(b.ctx), s.opts.Log.With("agent", b.Agent.Name, "preview", b.ID)
	b.server, b.err = s.orch.Serve(b.ctx, b.Agent, b.Tree, b.Command, b.Port)
	if b.err != nil && b.ctx.Err() != nil {
		b.err = errStopped
	}
	if b.err != nil {
		log.Warn("a preview did not start", "error", b.err)
		b.stop()
		s.recordFailure(lasting, b, b.err, tellStart)
		close(b.ready)
		return
	}
	log.Info("preview started")
	close(b.ready)
	context.AfterFunc(b.ctx, func() { _ = b.server.Close() }) // The call below reports an error.
	failure := b.server.Wait()
	b.stop()
	if err := b.server.Close(); err != nil {
		log.Error("cannot close a preview's box", "error", err)
	}
	log.Info("preview ended", "failure", failure)
	s.recordFailure(lasting, b, failure, true)
}

// recordFailure keeps a command that ended by itself from starting again unasked. Other errors, such as
// an engine that is away, leave the preview idle.
func (s *Service) recordFailure(ctx context.Context, b *box, cause error, tell bool) {
	failure, failed := errors.AsType[*orchestrator.ServerError](cause)
	if !failed {
		return
	}
	// It is masked before a post shortens it, which could cut a secret in two.
	failure = &orchestrator.ServerError{Cause: failure.Cause, Output: s.orch.Secrets().Mask(failure.Output)}
	err := s.opts.Store.SetPreviewFailure(ctx, b.ID, failure.Cause, failure.Output)
	if tell {
		err = errors.Join(err, s.tellOfFailure(ctx, b.Preview, failure))
	}
	if err != nil {
		s.opts.Log.Error("cannot record that a preview failed", "agent", b.Agent.Name, "error", err)
	}
}

// endBox returns once a tree's box, if it has one, has exited.
func (s *Service) endBox(tree store.Tree) {
	if b := s.boxOf(tree); b != nil {
		b.stop()
		<-b.gone
	}
}

func (s *Service) lock(ctx context.Context, tree store.Tree) (unlock func(), err error) {
	for {
		unlock, released := s.tryLock(tree)
		if unlock != nil {
			return unlock, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryLock returns either the way to unlock, or what to wait for.
func (s *Service) tryLock(tree store.Tree) (unlock func(), released <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.locks[tree]; held != nil {
		return nil, held
	}
	s.locks[tree] = make(chan struct{})
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		close(s.locks[tree])
		delete(s.locks, tree)
	}, nil
}

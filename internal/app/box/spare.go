package box

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
)

var errSpareEnded = errors.New("the spare container ended")

// A spare is a container with only the guest in it, which waits for its agent's next box.
type spare struct {
	spec sandbox.Spec
	// release has KeepSpare return.
	release context.CancelFunc
	// step holds the latest progress of the start.
	step chan string
	// ready is closed once container or err is set.
	ready     chan struct{}
	container *sandbox.Container
	err       error
	// launched gets the result of the launch, from whoever takes the spare. After nil, the container is theirs.
	launched chan error
}

// KeepSpare implements orchestrator.SpareKeeper.
func (e *Engine) KeepSpare(ctx context.Context, plan orchestrator.Plan) error {
	image, err := e.image(ctx, plan, nil)
	if err != nil {
		return err
	}
	ctx, release := context.WithCancel(ctx)
	defer release()
	s := &spare{
		spec: containerFor(plan, image), release: release,
		step: make(chan string, 1), ready: make(chan struct{}), launched: make(chan error, 1),
	}
	s.spec.Spare, s.spec.Progress = true, s.report
	e.spares.add(s)
	s.container, s.err = e.options.Runtime.Start(ctx, s.spec)
	s.forgetStep() // Whoever takes it now waits for nothing.
	close(s.ready)
	if s.err != nil {
		e.spares.remove(s)
		return s.err
	}
	e.options.Log.Debug("spare container started", "agent", plan.Agent)
	select {
	case <-ctx.Done():
	case <-s.container.Done():
	}
	if e.spares.remove(s) {
		err = cmp.Or(ctx.Err(), errSpareEnded)
	} else if err = <-s.launched; err == nil {
		return nil
	}
	return errors.Join(err, s.container.Close())
}

// start launches a box's command in a spare, or else in a new container.
func (e *Engine) start(ctx context.Context, spec sandbox.Spec) (*sandbox.Container, error) {
	s := e.spares.take(spec)
	if s == nil {
		return e.options.Runtime.Start(ctx, spec)
	}
	err := s.launch(ctx, spec)
	s.launched <- err
	s.release()
	switch {
	case err == nil:
		e.options.Log.Debug("spare container used", "agent", spec.Agent)
		return s.container, nil
	case ctx.Err() != nil, errors.Is(err, sandbox.ErrUnavailable): // With the runtime down, the command may be running.
		return nil, err
	}
	e.options.Log.Debug("cannot use a spare container", "agent", spec.Agent, "error", err)
	return e.options.Runtime.Start(ctx, spec)
}

// launch waits for a spare that is still starting, since a new container would be further behind.
func (s *spare) launch(ctx context.Context, spec sandbox.Spec) error {
	for {
		select {
		case <-s.ready:
			if s.err != nil {
				return s.err
			}
			return s.container.Launch(ctx, spec)
		case step := <-s.step:
			if spec.Progress != nil {
				spec.Progress(step)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *spare) report(step string) {
	s.forgetStep()
	s.step <- step
}

func (s *spare) forgetStep() {
	select {
	case <-s.step:
	default:
	}
}

// spares are those that nobody has taken, the oldest first.
type spares struct {
	mu      sync.Mutex
	waiting []*spare
}

func (p *spares) add(s *spare) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = append(p.waiting, s)
}

// remove reports whether s was still waiting.
func (p *spares) remove(s *spare) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := len(p.waiting)
	p.waiting = slices.DeleteFunc(p.waiting, func(other *spare) bool { return other == s })
	return len(p.waiting) < before
}

// take returns a spare that fits, or nil. It releases those of the agent that no longer do.
func (p *spares) take(spec sandbox.Spec) (taken *spare) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.waiting {
		if s.spec.Fits(spec) {
			taken = cmp.Or(taken, s)
		} else if s.spec.Agent == spec.Agent {
			s.release()
		}
	}
	p.waiting = slices.DeleteFunc(p.waiting, func(s *spare) bool { return s == taken })
	return taken
}

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

const launchTimeout = time.Minute

var errUnfit = errors.New("the container is not a spare that fits")

// Launch starts the command of a Spec that Fits in a spare. After an error the caller must still close
// the container, but need not wait for that: no command runs in it, unless the error wraps ErrUnavailable.
func (c *Container) Launch(ctx context.Context, spec Spec) error {
	if spec.Spare || !c.spec.Fits(spec) || !c.isSpare.Swap(false) {
		return errUnfit
	}
	if err := spec.Validate(); err != nil {
		return err
	}
	// Once a launch is sent, a failure has to wait for the runtime's word, which a lost node never gives.
	if err := c.pipe.ping(ctx); err != nil {
		return err
	}
	if _, err := PrepareWorkspace(filepath.Dir(c.workspace), spec.Agent); err != nil {
		return err
	}
	if owner, ok := c.instance.(Owner); ok {
		owner.Own(c.workspace)
	}
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	err := c.launch(ctx, spec, func() error { return nil })
	if err == nil {
		return nil
	}
	if closing := c.Close(); closing != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, closing)
	}
	return c.abandon(err)
}

// ping returns nil if the guest answers soon.
func (p *pipe) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answered := make(chan error, 1)
	go func() {
		_, err := p.session.Ping()
		answered <- err
	}()
	select {
	case err := <-answered:
		if err != nil {
			return p.broken(err)
		}
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for the guest to answer: %w", ctx.Err())
	}
}

package orchestrator

import (
	"context"
	"iter"
	"time"
)

// backoff yields ever longer waits between attempts, without end.
func backoff() iter.Seq[time.Duration] {
	const first, longest = 250 * time.Millisecond, 30 * time.Second
	return func(yield func(time.Duration) bool) {
		for wait := first; yield(wait); {
			wait = min(2*wait, longest)
		}
	}
}

// sleep reports whether it waited for all of d before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// insist tries a call to the chat until it works, is refused with a Problem, or ctx ends.
func insist(ctx context.Context, try func() error) (err error) {
	for wait := range backoff() {
		if err = try(); err == nil || IsProblem(err) || !sleep(ctx, wait) {
			break
		}
	}
	return err
}

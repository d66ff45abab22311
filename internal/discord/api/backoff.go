package api

import (
	"context"
	"math/rand/v2"
	"time"
)

const firstPause = 250 * time.Millisecond

// A Backoff spaces attempts ever further apart, up to Max.
type Backoff struct {
	Max  time.Duration
	last time.Duration
}

// Wait pauses before the next attempt. It fails only when ctx ends.
func (b *Backoff) Wait(ctx context.Context) error {
	b.last = min(max(2*b.last, firstPause), b.Max)
	return sleep(ctx, b.last+rand.N(b.last/4+1)) //nolint:gosec // jitter needs no secrecy
}

package orchestrator

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// Pace is how fast the chat may be written to while runs last.
type Pace struct {
	// Edit is the least time between two edits of a post, and Typing how often that is repeated.
	Edit, Typing time.Duration
	// Drafts and Typings are for all runs together, in a second. They leave room for answers and reactions.
	Drafts, Typings int
}

// A sharedPace keeps all runs together within a Pace. It also bounds what drafts cost the store.
type sharedPace struct {
	drafts, typings *rate.Limiter
	// first is held by the run that waits for drafts, so that one which ends in line has used none of them.
	first chan struct{}
}

func newSharedPace(pace Pace) *sharedPace {
	const burstSeconds = 2
	perSecond := func(n int) *rate.Limiter { return rate.NewLimiter(rate.Limit(n), burstSeconds*n) }
	return &sharedPace{drafts: perSecond(pace.Drafts), typings: perSecond(pace.Typings), first: make(chan struct{}, 1)}
}

// awaitDraft lets runs store their drafts in the order in which they asked. It reports false if ctx ends first.
func (p *sharedPace) awaitDraft(ctx context.Context) bool {
	select {
	case p.first <- struct{}{}:
		defer func() { <-p.first }()
		return p.drafts.Wait(ctx) == nil
	case <-ctx.Done():
		return false
	}
}

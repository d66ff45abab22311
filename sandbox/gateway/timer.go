package gateway

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// TimerPath answers with 200 once the duration in its parameter "for" has passed. Time in which
// the Run is being asked does not count, so a program can tell its own delay from a person's.
const TimerPath = "/disclaw/timer"

// A workClock stands still while any question is open.
type workClock struct {
	mu        sync.Mutex
	questions int
	// spent is the clock's reading at the time since.
	spent time.Duration
	since time.Time
}

// advance changes the number of open questions, and returns the clock's reading.
func (c *workClock) advance(questions int) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if c.questions == 0 && !c.since.IsZero() {
		c.spent += now.Sub(c.since)
	}
	c.questions, c.since = c.questions+questions, now
	return c.spent
}

type askFunc = func(context.Context, Action) (allowed bool, reason string)

func (c *workClock) pausedDuring(ask askFunc) askFunc {
	return func(ctx context.Context, action Action) (bool, string) {
		c.advance(1)
		defer c.advance(-1)
		return ask(ctx, action)
	}
}

func (g *Gateway) serveTimer(w http.ResponseWriter, r *http.Request) {
	// minSleep keeps a timer that is nearly due from spinning while the clock stands still.
	const minSleep = 50 * time.Millisecond
	left, err := time.ParseDuration(r.URL.Query().Get("for"))
	if err != nil {
		writeText(w, http.StatusBadRequest, `The parameter "for" must be a duration, such as 3s.`)
		return
	}
	for began, limit := g.clock.advance(0), left; left > 0; left = limit - (g.clock.advance(0) - began) {
		select {
		case <-time.After(max(left, minSleep)):
		case <-r.Context().Done():
			panic(http.ErrAbortHandler)
		}
	}
}

package orchestrator

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A stoppage is why DisClaw itself ended a run.
type stoppage struct {
	outcome string
	Problem
}

func (s stoppage) Unwrap() error { return s.Problem }

// limits ends a run that falls silent or goes on too long. Neither clock runs before start.
type limits struct {
	silence, whole time.Duration
	cancel         context.CancelCauseFunc

	mu           sync.Mutex
	silenceTimer *time.Timer
	wholeTimer   *time.Timer
	tools        map[string]bool
}

func newLimits(silence, whole time.Duration, cancel context.CancelCauseFunc) *limits {
	return &limits{silence: silence, whole: whole, cancel: cancel, tools: map[string]bool{}}
}

func (l *limits) start() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.silenceTimer = time.AfterFunc(l.silence, func() {
		l.cancel(stoppage{"silent", Problemf("The agent showed no sign of life for %s, so I ended the run. "+
			"Try again; `claude_timeout_seconds` sets this limit.", spoken(l.silence))})
	})
	l.wholeTimer = time.AfterFunc(l.whole, func() {
		l.cancel(stoppage{"too_long", Problemf("The run reached its limit of %s, so I ended it. "+
			"Ask the agent to continue; `max_run_minutes` sets this limit.", spoken(l.whole))})
	})
}

func (l *limits) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.silenceTimer.Stop()
	l.wholeTimer.Stop()
	l.silenceTimer = nil
}

// observe counts an event as life. A tool at work is life for as long as it works.
func (l *limits) observe(event Event) {
	// A box could invent ids without end; the run's own limit still holds for it.
	const mostTools = 1000
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case event.Kind == ToolStarted && len(l.tools) < mostTools:
		l.tools[event.ID] = true
	case event.Kind == ToolEnded:
		delete(l.tools, event.ID)
	}
	switch {
	case l.silenceTimer == nil:
	case len(l.tools) > 0:
		l.silenceTimer.Stop()
	default:
		l.silenceTimer.Reset(l.silence)
	}
}

// spoken writes a limit the way a person would say it.
func spoken(d time.Duration) string {
	count, unit := d.Seconds(), "second"
	if d >= time.Minute && d%time.Minute == 0 {
		count, unit = d.Minutes(), "minute"
	}
	if count != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%g %s", count, unit)
}

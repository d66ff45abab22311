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

// limits ends a run that falls silent or goes on too long. Its clocks stand still while it is
// paused, as it is at first.
type limits struct {
	silence, whole time.Duration

	mu                       sync.Mutex
	silenceTimer, wholeTimer *time.Timer
	pauses                   int
	// spent is the time worked before since, when the clocks last started.
	spent time.Duration
	since time.Time
	tools map[string]bool
}

func newLimits(silence, whole time.Duration, cancel context.CancelCauseFunc) *limits {
	l := &limits{silence: silence, whole: whole, since: time.Now(), tools: map[string]bool{}}
	l.silenceTimer = time.AfterFunc(silence, func() {
		cancel(stoppage{"silent", Problemf("The agent showed no sign of life for %s, so I ended the run. "+
			"Try again; `claude_timeout_seconds` sets this limit.", spoken(silence))})
	})
	l.wholeTimer = time.AfterFunc(whole, func() {
		cancel(stoppage{"too_long", Problemf("The run reached its limit of %s, so I ended it. "+
			"Ask the agent to continue; `max_run_minutes` sets this limit.", spoken(whole))})
	})
	l.pause()
	return l
}

func (l *limits) pause() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pauses++; l.pauses == 1 {
		l.spent += time.Since(l.since)
		l.wholeTimer.Stop()
		l.silenceTimer.Stop()
	}
}

func (l *limits) resume() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pauses--; l.pauses == 0 {
		l.since = time.Now()
		l.wholeTimer.Reset(l.whole - l.spent)
		l.noteLife()
	}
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
	l.noteLife()
}

func (l *limits) noteLife() {
	if l.pauses > 0 || len(l.tools) > 0 {
		l.silenceTimer.Stop()
	} else {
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

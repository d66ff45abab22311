package orchestrator

import (
	"context"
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
			"`claude_timeout_seconds` sets this limit.", inWords(silence))})
	})
	l.wholeTimer = time.AfterFunc(whole, func() {
		cancel(stoppage{"too_long", Problemf("The run reached its limit of %s, so I ended it. "+
			"`max_run_minutes` sets this limit.", inWords(whole))})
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

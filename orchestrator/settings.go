package orchestrator

import (
	"context"
	"time"

	"github.com/disclaw/disclaw/profiles"
)

// Settings are those of Options that may change while an Orchestrator runs.
type Settings struct {
	Profiles                 *profiles.Set
	Access                   Access
	MaxConcurrent, WarmBoxes int
	SilenceLimit, RunLimit   time.Duration
	Streaming                bool
}

func (opts Options) settings() *Settings {
	return &Settings{
		Profiles: opts.Profiles, Access: opts.Access, MaxConcurrent: opts.MaxConcurrent, WarmBoxes: opts.WarmBoxes,
		SilenceLimit: opts.SilenceLimit, RunLimit: opts.RunLimit, Streaming: opts.Streaming,
	}
}

// Reconfigure puts settings into force, and drops the warm boxes. A run under way keeps its slot, its
// profile and its limits, but is stopped if its author has lost access. After an error it may be called again.
func (o *Orchestrator) Reconfigure(ctx context.Context, settings Settings) error {
	o.settings.Store(&settings)
	o.warm.shrink(0)
	locks := o.queue.locks
	locks.mu.Lock()
	locks.slots = settings.MaxConcurrent
	locks.grantSlots()
	locks.mu.Unlock()
	if err := o.ReloadPermits(ctx); err != nil {
		return err
	}
	return o.stopRevoked(ctx)
}

package orchestrator

import (
	"context"

	"github.com/disclaw/disclaw/store"
)

// host is a Run as its box sees it.
type host struct{ *Run }

func (h host) Emit(event Event) { h.limits.observe(event) }

func (h host) Decide(ctx context.Context, action Action) Verdict {
	if verdict := h.o.hooks.beforeAction(ctx, h.Run, action); !verdict.allows() {
		h.Log.Warn("action refused", "kind", action.Kind, "name", action.Name, "reason", verdict.Reason)
		return Refuse(verdict.Reason)
	}
	if err := h.noteToolCall(ctx); err != nil {
		h.Log.Error("action refused, as it could not be recorded", "error", err)
		return Refuse("DisClaw could not record this call, so it did not run.")
	}
	return Verdict{}
}

// noteToolCall commits, before the first tool runs, that this message must never run again.
func (h host) noteToolCall(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.calledTool {
		return nil
	}
	err := h.o.store.NoteToolCall(ctx, h.Message.ID)
	h.calledTool = err == nil
	return err
}

func (h host) Meter(usage store.Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.record.Usage = h.record.Plus(usage)
	// Tokens are spent whether or not the run was cancelled.
	if err := h.o.store.UpdateRun(context.Background(), h.record); err != nil {
		h.Log.Error("cannot store the run's usage", "error", err)
	}
}

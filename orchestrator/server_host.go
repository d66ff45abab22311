package orchestrator

import (
	"context"
	"slices"
	"sync"

	"github.com/disclaw/disclaw/store"
)

const (
	// maxServerRecords keeps a server that tries ever new hosts from filling the disk.
	maxServerRecords = 1000

	notGranted = "a preview cannot ask for a host. It reaches those in the profile's list, and those that an admin has always allowed. " +
		"Connect to it from a turn, where an admin can choose “Always allow”"
	tooManyHosts = "this preview has tried too many hosts. Start it again"
)

// serverHost implements ServerHost with the hooks.
type serverHost struct {
	o     *Orchestrator
	agent store.Agent

	mu       sync.Mutex
	recorded map[traffic]bool
}

func (o *Orchestrator) newServerHost(agent store.Agent) *serverHost {
	return &serverHost{o: o, agent: agent, recorded: map[traffic]bool{}}
}

func (h *serverHost) Decide(ctx context.Context, action Action) Verdict {
	verdict := Refuse(notGranted)
	if slices.ContainsFunc(h.o.hooks, func(hooks Hooks) bool { return hooks.IsGranted != nil && hooks.IsGranted(ctx, h.agent, action) }) {
		verdict = Verdict{Reason: "always allowed"}
	}
	if !h.record(action, verdict) {
		return Refuse(tooManyHosts)
	}
	return verdict
}

func (h *serverHost) Record(action Action, verdict Verdict) { h.record(action, verdict) }

// record tells the hooks and the log of the first of many alike. It fails for a new one beyond the limit.
func (h *serverHost) record(action Action, verdict Verdict) (isRecorded bool) {
	action.Summary = h.o.Secrets().MaskClipped(action.Summary)
	key := traffic{action.Summary, verdict.Refused}
	h.mu.Lock()
	isKnown := h.recorded[key]
	isNew := !isKnown && len(h.recorded) < maxServerRecords
	if isNew {
		h.recorded[key] = true
	}
	h.mu.Unlock()
	if !isNew {
		return isKnown
	}
	if verdict.Refused {
		h.o.log.Warn("a preview's action refused", "agent", h.agent.Name, "kind", action.Kind, "name", action.Name, "reason", verdict.Reason)
	}
	for _, hooks := range h.o.hooks {
		if hooks.AfterServerAction == nil {
			continue
		}
		if err := hooks.AfterServerAction(context.Background(), h.agent, action, verdict); err != nil {
			h.o.log.Error("cannot record a preview's action", "agent", h.agent.Name, "error", err)
		}
	}
	return true
}

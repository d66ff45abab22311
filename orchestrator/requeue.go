package orchestrator

import (
	"context"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// Requeue ends the run, and puts its message back at the head of the queue to go on in a new box.
func (r *Run) Requeue(reason notice.Notice) { r.cancel(Delay{Reason: reason}) }

// EndDelays gives an agent's delayed messages their turn now. The hooks may delay them again.
func (o *Orchestrator) EndDelays(ctx context.Context, agent store.Agent) {
	if err := o.store.EndDelays(ctx, agent.ID); err != nil {
		o.log.Warn("cannot end the delay of an agent's messages, so they wait it out", "agent", agent.Name, "error", err)
	}
	o.queue.wake()
}

package upkeep

import (
	"context"

	"github.com/disclaw/disclaw/orchestrator"
)

// beforeServe holds a preview to the limits of a run. It cannot clean up, so it gets no allowance.
func (s *Service) beforeServe(ctx context.Context, serving *orchestrator.Serving) (ended func(), err error) {
	if s.isBelowReserve() {
		return nil, orchestrator.Problem(nearlyFull + ", so the preview does not start. Ask the operator to free some space.")
	}
	limit := int64(serving.Profile.WorkspaceMB) * megabyte
	if s.wasOver(serving.Agent.ID, limit) { // Or each new start could add to it.
		if err := s.checkRoom(ctx, serving.Agent, serving.Profile, 0); err != nil {
			return nil, err
		}
	}
	s.track(serving.Agent.ID, &writer{ctx: serving.Context(), agent: serving.Agent.Name, limit: limit, stop: serving.EndAtLimit})
	return func() {}, nil
}

func (s *Service) wasOver(agentID, limit int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	ws := s.sizes[agentID]
	return ws != nil && ws.bytes > limit
}

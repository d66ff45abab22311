package instructions

import (
	"context"

	"github.com/disclaw/disclaw/orchestrator"
)

// Paths lists where the instructions of a run's agent are, or would be read from if a file were put there.
func (s *Service) Paths(ctx context.Context, run *orchestrator.Run) (paths []string, err error) {
	err = s.locked(run.Agent, func(state *agentState) error {
		b, err := s.join(ctx, run.Agent, newTurn(run), state.baseline)
		if err != nil {
			return err
		}
		for _, r := range b.Roots {
			paths = append(paths, r.Path)
		}
		return nil
	})
	return paths, err
}

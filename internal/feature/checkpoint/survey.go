package checkpoint

import (
	"context"
	"time"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/orchestrator"
)

// clockSlack allows for a file system whose clock lags the system's by a tick.
const clockSlack = 20 * time.Millisecond

// Survey lets use ask what an undo of the run's turn could not bring back. It waits for the turn's checkpoint.
func (s *Service) Survey(ctx context.Context, run *orchestrator.Run, use func(*snapshot.Survey)) error {
	t, begun := s.turns.Load(run)
	if !begun {
		return errNoTurn
	}
	select {
	case <-t.taken:
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.withSnapshots(treeOf(run), func(snaps *treeSnapshots) error {
		// Before is empty if the snapshot failed.
		return snaps.Survey(ctx, s.workspace(run.Agent), snapshot.ID(t.checkpoint.Before), t.checkpoint.TurnAt.Add(-clockSlack), use)
	})
}

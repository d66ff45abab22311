package checkpoint

import (
	"context"

	"github.com/disclaw/disclaw/internal/diff"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A Reviewed is the turn of one message. It is zero if the turn is not over, changed nothing that
// snapshots hold, or is no longer kept.
type Reviewed struct {
	store.Checkpoint
	tree agentTree
}

// TurnOf returns a message's turn, if the person may use the agent.
func (s *Service) TurnOf(ctx context.Context, by orchestrator.Person, agent store.Agent, messageID int64) (Reviewed, error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return Reviewed{}, err
	}
	checkpoint, err := s.store.CheckpointOfMessage(ctx, agent.ID, messageID)
	if err != nil || isOpen(checkpoint) {
		return Reviewed{}, err
	}
	tree, err := s.treeByID(ctx, agent, checkpoint.Tree)
	return Reviewed{checkpoint, tree}, err
}

// Version names the turn's changes, which grow if it was paused and goes on.
func (r Reviewed) Version() string {
	const length = 12
	return r.Before[:min(len(r.Before), length)] + r.After[:min(len(r.After), length)]
}

// Buttons has Undo while the turn's changes are in effect.
func (r Reviewed) Buttons() []store.Button {
	if r.ID == 0 || !r.InEffect() {
		return nil
	}
	return buttons(r.Checkpoint)[1:]
}

// Review returns all the files that a turn changed, and the names of what it changed in git.
func (s *Service) Review(ctx context.Context, turn Reviewed) (set diff.Set, git []string, err error) {
	if turn.ID == 0 {
		return set, nil, nil
	}
	err = s.withSnapshots(turn.tree, func(snaps *treeSnapshots) error {
		before, after := snapshotIDs(turn.Checkpoint)
		changes, err := snaps.difference(before, after)
		if git = changes.Git; err == nil {
			set, err = snaps.Review(ctx, before, after)
		}
		return err
	})
	set.Version = turn.Version()
	return set, git, err
}

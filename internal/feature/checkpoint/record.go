package checkpoint

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Record takes a checkpoint of the agent's own tree around work that a Performer does there, and returns its buttons.
// The caller holds that tree. As with a turn, the work is done even if the checkpoint fails.
func (s *Service) Record(ctx context.Context, run *orchestrator.Run, work func() error) (made []store.Button, err error) {
	tree, key := agentTree{agent: run.Agent}, rand.Text()
	checkpoint := store.Checkpoint{
		Key: key, Turn: key, AgentID: run.Agent.ID, Tree: tree.id(), MessageID: run.Message.ID, ChannelID: run.Agent.ChannelID, TurnAt: time.Now(),
	}
	served := s.orch.WatchServers(run.Agent.ID)
	failure := s.withFinished(ctx, tree, func(snaps *treeSnapshots) error {
		now, err := s.take(ctx, snaps, tree, s.aboveReserve)
		if checkpoint.Before = string(now.ID); err != nil {
			return err
		}
		return s.store.AddCheckpoint(ctx, &checkpoint)
	})
	if err = work(); failure == nil {
		failure = s.withSnapshots(tree, func(snaps *treeSnapshots) error {
			changed, err := s.end(ctx, snaps, tree, &checkpoint)
			if err == nil && !changed.isEmpty() {
				made = buttons(checkpoint)
				if files := paths(changed.Paths, nil); served() {
					checkpoint.Unsure = files[:min(len(files), maxUnsure)]
					err = s.store.UpdateCheckpoint(ctx, checkpoint)
				}
			}
			return err
		})
	}
	if failure != nil {
		run.Log.Warn("cannot take a checkpoint", "error", failure)
	}
	return made, err
}

package checkpoint

import (
	"context"
	"errors"
	"path"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/gitstate"
	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/store"
)

// RecordOwnWrite is a workspace.Recorder. It puts what DisClaw writes during a turn into the turn's
// snapshots too, so that a diff does not show it and an undo does not take it back.
func (s *Service) RecordOwnWrite(agentName, name string, node workspace.Node, write func() error) error {
	ctx := context.Background()
	agent, err := s.store.AgentNamed(ctx, agentName)
	if errors.Is(err, store.ErrNotFound) {
		return write()
	} else if err != nil {
		return err
	}
	tree := agentTree{agent: agent}
	if folder := gitstate.TaskFolder(name); folder != "" {
		if tree.task, err = s.store.TaskWithName(ctx, agent.ID, path.Base(folder)); errors.Is(err, store.ErrNotFound) {
			return write()
		} else if err != nil {
			return err
		}
	}
	snaps := s.lock(tree)
	defer snaps.mu.Unlock()
	if err := write(); err != nil {
		return err
	}
	checkpoint, err := s.unfinishedTurn(ctx, snaps, tree)
	if checkpoint != nil {
		err = s.withStore(tree, snaps, func(snaps *treeSnapshots) error {
			if err := snaps.addFile(checkpoint, name, node); err != nil || checkpoint.ID == 0 {
				return err
			}
			return s.store.UpdateCheckpoint(ctx, *checkpoint)
		})
	}
	if err != nil {
		s.opts.Log.Warn("cannot keep a change of DisClaw's own out of a checkpoint", "agent", agent.Name, "file", name, "error", err)
	}
	return nil
}

// unfinishedTurn returns the checkpoint of a turn that is running, paused or interrupted, or else nil.
func (s *Service) unfinishedTurn(ctx context.Context, snaps *treeSnapshots, tree agentTree) (*store.Checkpoint, error) {
	if snaps.running != nil {
		return snaps.running, nil
	}
	checkpoints, err := s.store.Checkpoints(ctx, tree.id())
	if len(checkpoints) == 0 || !checkpoints[0].IsTurn() {
		return nil, err
	}
	newest := &checkpoints[0]
	if isOpen(*newest) {
		return newest, nil
	}
	message, _, err := s.store.MessageWithAgent(ctx, newest.MessageID)
	if err == nil && !message.State.Finished() {
		return newest, nil
	} else if errors.Is(err, store.ErrNotFound) { // It has expired.
		err = nil
	}
	return nil, err
}

// addFile puts a file into each snapshot that a checkpoint has.
func (snaps *treeSnapshots) addFile(checkpoint *store.Checkpoint, name string, node workspace.Node) error {
	for _, id := range []*string{&checkpoint.Before, &checkpoint.After} {
		if *id == "" {
			continue
		}
		with, err := snaps.With(snapshot.ID(*id), name, node)
		if err != nil {
			return err
		}
		*id = string(with)
	}
	return nil
}

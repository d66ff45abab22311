package checkpoint

import (
	"cmp"
	"context"
	"slices"

	"github.com/disclaw/disclaw/store"
)

// isIn reports whether one of a tree's checkpoints belongs to a channel or thread of that tree. A task has one
// conversation, even if it got a new thread. What is from when the agent had no channel belongs to its present one.
func isIn(checkpoint store.Checkpoint, tree agentTree, channelID string) bool {
	return tree.isTask() || checkpoint.ChannelID == channelID || cmp.Or(checkpoint.ChannelID, tree.agent.ChannelID) == channelID
}

// otherThreads is what an undo has to do with the other conversations in its tree.
type otherThreads struct {
	// overwritten are the channels and public threads whose later work it reaches.
	overwritten []string
	// overwritesPrivate is set if it reaches a private thread's, and hasPrivate if one has worked in the tree.
	overwritesPrivate, hasPrivate bool
}

func (o otherThreads) overwrites() bool { return len(o.overwritten) > 0 || o.overwritesPrivate }

// otherThreadsOf finds whose later turns are behind a risk.
func (s *Service) otherThreadsOf(ctx context.Context, snaps *treeSnapshots, r undoRequest, target store.Checkpoint, at risk) (others otherThreads, err error) {
	checkpoints, err := s.store.Checkpoints(ctx, r.tree.id())
	if err != nil {
		return others, err
	}
	isEdited := func(name string) bool { _, found := slices.BinarySearch(at.edited, name); return found }
	inGit := len(gitRisks(at.git))+len(at.betweenTurns) > 0
	for _, c := range slices.Backward(checkpoints) {
		if isIn(c, r.tree, r.channelID) || isOpen(c) {
			continue
		}
		author, err := s.orch.PrivateThreadAuthor(ctx, r.tree.agent, c.ChannelID)
		if err != nil {
			return others, err
		}
		others.hasPrivate = others.hasPrivate || author != ""
		if c.ID < target.ID || !c.InEffect() || c.TakesBack || !at.exists() {
			continue
		}
		changed, err := snaps.difference(snapshotIDs(c))
		switch channelID := cmp.Or(c.ChannelID, r.tree.agent.ChannelID); {
		case err != nil:
			return others, err
		case !slices.ContainsFunc(paths(changed.Paths, nil), isEdited) && (!inGit || len(changed.Git) == 0):
		case author != "":
			others.overwritesPrivate = true
		case !slices.Contains(others.overwritten, channelID):
			others.overwritten = append(others.overwritten, channelID)
		}
	}
	return others, nil
}

// pushesIn lists the pushes that a tree's runs have made since a turn. One whose message has expired counts for every tree.
func (s *Service) pushesIn(ctx context.Context, tree agentTree, undo store.Checkpoint) ([]store.Push, error) {
	pushes, err := s.store.PushesSince(ctx, tree.agent.ID, undo.TurnAt)
	return slices.DeleteFunc(pushes, func(push store.Push) bool {
		message, _, err := s.store.MessageWithAgent(ctx, push.MessageID)
		return err == nil && message.Tree != tree.id()
	}), err
}

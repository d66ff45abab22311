package checkpoint

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// prunedFact holds the time of the latest turn whose checkpoint has made room for newer ones.
	prunedFact = "pruned-turn"

	errTooFarBack = orchestrator.Problem("Nothing was rewound: the checkpoints no longer reach back that far. " +
		"Pick a later message, or rewind without the files.")
)

// A span is what one undo takes back: a checkpoint, or the turns of a rewind as one.
type span struct {
	store.Checkpoint
	// keys are those of a rewind's turns.
	keys []string
	// edited are the turns' files that others changed between two of them, and git what others did in git there.
	edited, git []string
}

// Rewind takes back, as one undo, what the turns of some messages changed and is still in effect. It is for
// a Performer. If there is a risk other than the accepted one, it returns the question and that risk's digest.
func (s *Service) Rewind(ctx context.Context, run *orchestrator.Run, messages []store.Message, accepted string) (content store.Content, digest string, err error) {
	if turns, err := s.turnsOf(ctx, treeOf(run), messages); err == nil {
		defer s.pauseForInstructions(ctx, treeOf(run), turns...)()
	}
	err = s.withFinished(ctx, treeOf(run), func(snaps *treeSnapshots) error {
		turns, err := s.turnsOf(ctx, treeOf(run), messages)
		if err != nil || len(turns) == 0 {
			content.Notice = notice.Markdown("No checkpoint since then has a change that is still in effect, so the files stay as they are.")
			return err
		}
		target, err := snaps.spanOf(turns)
		if err != nil {
			return err
		}
		request := undoRequest{by: run.Message.Author, tree: treeOf(run), channelID: run.Message.ChannelID, accepted: accepted}
		content, digest, err = s.revert(ctx, snaps, request, target)
		s.endPlan(ctx, treeOf(run))
		return err
	})
	return content, digest, explainLimit(err)
}

// turnsOf returns the checkpoints of messages, oldest first, or errTooFarBack if one may have been pruned.
func (s *Service) turnsOf(ctx context.Context, tree agentTree, messages []store.Message) (turns []store.Checkpoint, err error) {
	prunedAt, err := s.prunedAt(ctx, tree)
	if err != nil {
		return nil, err
	}
	all, err := s.store.Checkpoints(ctx, tree.id())
	if err != nil {
		return nil, err
	}
	for _, message := range messages {
		isKept := slices.ContainsFunc(all, func(c store.Checkpoint) bool { return c.IsTurn() && c.MessageID == message.ID })
		if !isKept && message.CalledTool && !message.AdmittedAt.After(prunedAt) {
			return nil, errTooFarBack
		}
	}
	for _, c := range slices.Backward(all) {
		if c.IsTurn() && c.InEffect() && !isOpen(c) && slices.ContainsFunc(messages, func(m store.Message) bool { return m.ID == c.MessageID }) {
			turns = append(turns, c)
		}
	}
	return turns, nil
}

// prunedAt is zero if no turn's checkpoint has been pruned.
func (s *Service) prunedAt(ctx context.Context, tree agentTree) (time.Time, error) {
	text, err := s.store.Fact(ctx, tree.key(prunedFact))
	if err != nil || text == "" {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339Nano, text)
}

// forget deletes a checkpoint to make room.
func (s *Service) forget(ctx context.Context, tree agentTree, checkpoint store.Checkpoint) error {
	prunedAt, err := s.prunedAt(ctx, tree)
	if err == nil && checkpoint.IsTurn() && checkpoint.TurnAt.After(prunedAt) {
		err = s.store.SetFact(ctx, tree.key(prunedFact), checkpoint.TurnAt.Format(time.RFC3339Nano))
	}
	if err != nil {
		return err
	}
	return s.store.DeleteCheckpoint(ctx, checkpoint)
}

// spanOf leaves out what people and other conversations did between the turns, as far as it can be told apart.
func (snaps *treeSnapshots) spanOf(turns []store.Checkpoint) (span, error) {
	key, last := rand.Text(), turns[len(turns)-1]
	all := span{Checkpoint: turns[0]}
	all.Key, all.Turn, all.Rewind, all.After, all.Unsure = key, key, key, last.After, nil
	before, touched := snapshot.ID(all.Before), map[string]bool{}
	for i, turn := range turns {
		all.keys, all.Unsure = append(all.keys, turn.Key), append(all.Unsure, turn.Unsure...)
		if turn.Gap != "" {
			all.Gap = turn.Gap
		}
		start, end := snapshotIDs(turn)
		if i > 0 {
			between, err := snaps.difference(snapshot.ID(turns[i-1].After), start)
			if err != nil {
				return all, err
			}
			// A file that no turn had touched by then goes back to what others made of it.
			var spared []string
			for _, name := range paths(between.Paths, nil) {
				if touched[name] {
					all.edited = append(all.edited, name)
				} else {
					spared = append(spared, name)
				}
			}
			if before, err = snaps.Overlay(before, start, spared); err != nil {
				return all, err
			}
			all.git = append(all.git, between.Git...)
		}
		own, err := snaps.difference(start, end)
		if err != nil {
			return all, err
		}
		for _, name := range paths(own.Paths, nil) {
			touched[name] = true
		}
	}
	all.Before = string(before)
	return all, nil
}

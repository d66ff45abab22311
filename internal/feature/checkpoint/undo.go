package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// lockTimeout gives a run that has just answered the time to release its tree.
	lockTimeout = 10 * time.Second

	errUndone   = orchestrator.Problem("That button is stale: those changes have been undone already.")
	errTooLarge = orchestrator.Problem("Nothing was undone: the workspace has grown too large for a checkpoint, so there would be no way back. " +
		"Remove large folders, or list them in `.gitignore`.")
	errNoSpace = orchestrator.Problem("Nothing was undone: the disk is too full for a checkpoint, so there would be no way back. " +
		"Ask the operator to free some space.")
)

var errBusy = notice.New("The agent is at work or being backed up, so nothing was undone. Wait for it to finish or use %s, then try again.", notice.Command("stop"))

// An undoRequest is a person's request to undo the changes of a checkpoint.
type undoRequest struct {
	by    orchestrator.Person
	agent store.Agent
	// key is empty for the latest turn.
	key string
	// channelID is where the notice is shown.
	channelID string
	// accepted is the digest of the risk that the person has agreed to.
	accepted string
}

// Undo takes back an agent's latest turn whose changes are still in effect. It returns the notice,
// or the question about what might be lost, to show in the channel.
func (s *Service) Undo(ctx context.Context, by orchestrator.Person, agent store.Agent, channelID string) (store.Content, error) {
	return s.undo(ctx, undoRequest{by: by, agent: agent, channelID: channelID})
}

func (s *Service) undoClicked(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
	key, accepted, _ := strings.Cut(click.Argument, ":")
	checkpoint, agent, err := s.clickedCheckpoint(ctx, click.By, key)
	if err != nil {
		return notice.Notice{}, err
	}
	content, err := s.undo(ctx, undoRequest{by: click.By, agent: agent, key: key, channelID: checkpoint.ChannelID, accepted: accepted})
	if err == nil {
		err = s.announce(context.WithoutCancel(ctx), agent, checkpoint.ChannelID, content)
	}
	if err != nil || accepted == "" {
		return notice.Notice{}, err
	}
	// The question may be in another thread than the turn.
	return notice.New("The outcome is in %s.", notice.Channel(checkpoint.ChannelID)), nil
}

func (s *Service) announce(ctx context.Context, agent store.Agent, channelID string, content store.Content) error {
	return s.orch.Announce(ctx, agent.Key("checkpoint/"+rand.Text()), channelID, content)
}

// withLock locks the agent's tree and its snapshots, ends any open checkpoint, and calls work.
func (s *Service) withLock(ctx context.Context, agent store.Agent, work func(*treeSnapshots) error) error {
	waiting, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	var began bool
	err := s.orch.WithLock(waiting, agent, func() error {
		began = true
		return s.withSnapshots(agent.Tree(), func(snaps *treeSnapshots) error {
			checkpoints, err := s.store.Checkpoints(ctx, agent.Tree())
			if err == nil {
				err = s.endInterrupted(ctx, snaps, agent, checkpoints)
			}
			if err != nil {
				return err
			}
			return work(snaps)
		})
	})
	if !began && ctx.Err() == nil {
		return errBusy
	}
	return err
}

func (s *Service) undo(ctx context.Context, r undoRequest) (content store.Content, err error) {
	status, err := s.orch.Status(ctx, r.by, r.agent, r.channelID) // which checks access
	if err != nil {
		return content, err
	} else if status.Running != nil {
		return content, errBusy
	}
	err = s.withLock(ctx, r.agent, func(snaps *treeSnapshots) (err error) {
		var target store.Checkpoint
		if r.key == "" {
			target, err = s.latest(ctx, r.agent)
		} else if target, err = s.byKey(ctx, r.key); err == nil && !target.InEffect() {
			err = errUndone
		}
		if err == nil {
			content, err = s.revert(ctx, snaps, r, target)
		}
		return err
	})
	if errors.Is(err, snapshot.ErrTooLarge) {
		err = errTooLarge
	} else if errors.Is(err, snapshot.ErrNoSpace) {
		err = errNoSpace
	}
	return content, err
}

func (s *Service) revert(ctx context.Context, snaps *treeSnapshots, r undoRequest, target store.Checkpoint) (store.Content, error) {
	now, err := s.take(ctx, snaps, r.agent, s.aboveReserve)
	if err != nil {
		return store.Content{}, err
	}
	undo := target
	undo.ID, undo.Key, undo.ChannelID, undo.Before, undo.After = 0, rand.Text(), r.channelID, string(now.ID), ""
	undo.TakesBack, undo.Undone, undo.Gap = !target.Undone, !target.Undone, ""
	before, after := snapshotIDs(target)
	own, err := snaps.Compare(before, after, now.ID)
	if err != nil {
		return store.Content{}, err
	}
	git, err := s.planGit(ctx, own, r.agent, target, undo)
	if err != nil {
		return store.Content{}, err
	}
	git.NoteLeftOut(now.LeftOut)
	// Commits made since the turn go with the branch, so their files count as the turn's own.
	if after, err = snaps.Overlay(after, now.ID, git.LaterFiles()); err != nil {
		return store.Content{}, err
	}
	all, err := snaps.Compare(before, after, now.ID)
	if err != nil {
		return store.Content{}, err
	}
	changes := all.Changes
	if risk := riskOf(target, git, own, changes); risk.exists() && risk.digest() != r.accepted {
		return risk.question(target), nil
	}

	// Stored first, so that an undo which is interrupted can be undone too, and the agent is warned.
	warning := unfinishedNote(undo)
	if err := s.store.BeginUndo(ctx, &undo, warning); err != nil {
		return store.Content{}, err
	}
	ctx = context.WithoutCancel(ctx) // half an undo is worse than a late shutdown
	// Git goes first. If it fails there may be nothing to repair, and no commit can revert pulled work.
	gitErr := git.Apply(s.gitRunner(ctx, r.agent))
	failure, cause := gitErr, "Git failed (the log has the cause)"
	if gitErr == nil {
		failure, cause = snaps.Revert(ctx, s.workspace(r.agent), before, after), "Some files could not be written (the log has the cause)"
	}
	changed, endErr := s.end(ctx, snaps, r.agent, &undo)
	if gitErr != nil && endErr == nil && changed.isEmpty() {
		return store.Content{}, errors.Join(gitFailure(gitErr), s.store.CancelUndo(ctx, undo, warning))
	}
	s.opts.Log.Info("undo", "agent", r.agent.Name, "person", r.by.ID, "takes_back", undo.TakesBack,
		"changes", len(changes), "git_changes", len(changed.Git))

	if blocked, ok := errors.AsType[*snapshot.BlockedError](failure); ok {
		for i, change := range changes {
			changes[i].Restorable = change.Restorable && !slices.ContainsFunc(blocked.Paths, func(path string) bool {
				return strings.HasPrefix(change.Path+"/", path+"/")
			})
		}
		failure = nil
	}
	content := undoneNotice(r.by, target, undo, changes, git, now.LeftOut)
	if failure != nil {
		s.opts.Log.Error("cannot finish an undo", "agent", r.agent.Name, "error", failure)
		content = partlyDoneNotice(undo, cause)
	} else if err := s.store.ReplaceUndoNote(ctx, r.agent.ID, warning, undoNote(undo, changes, git)); err != nil {
		s.opts.Log.Warn("cannot record that an undo has finished", "agent", r.agent.Name, "error", err)
	}
	if endErr != nil {
		s.opts.Log.Warn("cannot take the checkpoint after an undo", "agent", r.agent.Name, "error", endErr)
		content = store.Content{Notice: content.Notice, Text: "This undo cannot itself be undone: its checkpoint failed."}
	}
	return content, nil
}

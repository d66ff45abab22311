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
	errNoFolder = orchestrator.Problem("Nothing was undone: this task has no folder now.")
	errTooLarge = orchestrator.Problem("Nothing was undone: the workspace has grown too large for a checkpoint, so there would be no way back. " +
		"Remove large folders, or list them in `.gitignore`.")
	errNoSpace = orchestrator.Problem("Nothing was undone: the disk is too full for a checkpoint, so there would be no way back. " +
		"Ask the operator to free some space.")
)

var errBusy = notice.New("The agent is at work or being backed up, so nothing was undone. Wait for it to finish or use %s, then try again.", notice.Command("stop"))

// An undoRequest is a person's request to undo the changes of a checkpoint.
type undoRequest struct {
	by   orchestrator.Person
	tree agentTree
	// key is empty for the latest turn.
	key string
	// channelID is where the notice is shown.
	channelID string
	// accepted is the digest of the risk that the person has agreed to.
	accepted string
	// announce has the notice posted, and not only returned.
	announce bool
}

// Undo takes back the latest turn in a channel or thread whose changes are still in effect. It returns
// the notice, or the question about what might be lost, to show in the channel.
func (s *Service) Undo(ctx context.Context, by orchestrator.Person, agent store.Agent, channelID string) (store.Content, error) {
	tree, err := s.treeIn(ctx, by, agent, channelID)
	if err != nil {
		return store.Content{}, err
	}
	return s.undo(ctx, undoRequest{by: by, tree: tree, channelID: channelID})
}

func (s *Service) undoClicked(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
	key, accepted, _ := strings.Cut(click.Argument, ":")
	checkpoint, tree, err := s.clickedCheckpoint(ctx, click.By, key)
	if err != nil {
		return notice.Notice{}, err
	}
	_, err = s.undo(ctx, undoRequest{by: click.By, tree: tree, key: key, channelID: checkpoint.ChannelID, accepted: accepted, announce: true})
	if err != nil || accepted == "" {
		return notice.Notice{}, err
	}
	// The question may be in another thread than the turn.
	return notice.New("The outcome is in %s.", notice.Channel(checkpoint.ChannelID)), nil
}

func (s *Service) announce(ctx context.Context, agent store.Agent, channelID string, content store.Content) error {
	return s.orch.Announce(ctx, agent.Key("checkpoint/"+rand.Text()), channelID, content)
}

// withLock locks a tree and its snapshots, finishes what was interrupted, and calls work.
func (s *Service) withLock(ctx context.Context, tree agentTree, work func(*treeSnapshots) error) error {
	waiting, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	var began bool
	err := s.orch.WithTreeLock(waiting, tree.agent, tree.id(), func() error {
		began = true
		// A task may have ended during the wait.
		if task, err := s.store.TaskOf(ctx, tree.id()); err != nil {
			return err
		} else if tree.isTask() && task.State != store.TaskReady {
			return errNoFolder
		}
		return s.withFinished(ctx, tree, work)
	})
	if !began && ctx.Err() == nil {
		return errBusy
	}
	return err
}

// withFinished is withLock for a caller that holds the tree.
func (s *Service) withFinished(ctx context.Context, tree agentTree, work func(*treeSnapshots) error) error {
	return s.withSnapshots(tree, func(snaps *treeSnapshots) error {
		if err := s.finishUndo(ctx, snaps, tree); err != nil {
			return err
		}
		checkpoints, err := s.store.Checkpoints(ctx, tree.id())
		if err == nil {
			err = s.endInterrupted(ctx, snaps, tree, checkpoints)
		}
		if err != nil {
			return err
		}
		return work(snaps)
	})
}

func (s *Service) undo(ctx context.Context, r undoRequest) (content store.Content, err error) {
	unfinished, err := s.store.Unfinished(ctx, r.tree.agent.ID)
	if err != nil {
		return content, err
	} else if slices.ContainsFunc(unfinished, func(m store.Message) bool { return m.State == store.Running && m.Tree == r.tree.id() }) {
		return content, errBusy
	}
	if target, err := s.targetOf(ctx, r); err == nil {
		defer s.pauseForInstructions(ctx, r.tree, target)()
	}
	err = s.withLock(ctx, r.tree, func(snaps *treeSnapshots) error {
		target, err := s.targetOf(ctx, r)
		if err != nil {
			return err
		}
		content, _, err = s.revert(ctx, snaps, r, span{Checkpoint: target})
		ctx := context.WithoutCancel(ctx)
		if err == nil && r.announce {
			err = s.announce(ctx, r.tree.agent, r.channelID, content)
		}
		s.endPlan(ctx, r.tree)
		return err
	})
	return content, explainLimit(err)
}

func (s *Service) targetOf(ctx context.Context, r undoRequest) (store.Checkpoint, error) {
	if r.key == "" {
		return s.latest(ctx, r.tree, r.channelID)
	}
	target, err := s.byKey(ctx, r.key)
	if err == nil && !target.InEffect() {
		err = errUndone
	}
	return target, err
}

func (s *Service) endPlan(ctx context.Context, tree agentTree) {
	if err := s.dropPlan(context.WithoutCancel(ctx), tree); err != nil { // Then the next run repeats the undo, which does no harm.
		s.opts.Log.Warn("cannot record that an undo is over", "agent", tree.agent.Name, "error", err)
	}
}

func explainLimit(err error) error {
	switch {
	case errors.Is(err, snapshot.ErrTooLarge):
		return errTooLarge
	case errors.Is(err, snapshot.ErrNoSpace):
		return errNoSpace
	}
	return err
}

// revert returns the question about the risks with their digest, or else undoes the turns. It leaves the plan stored.
func (s *Service) revert(ctx context.Context, snaps *treeSnapshots, r undoRequest, turns span) (content store.Content, digest string, err error) {
	target := turns.Checkpoint
	before, after := snapshotIDs(target)
	served := s.orch.WatchServers(r.tree.agent.ID)
	now, err := s.take(ctx, snaps, r.tree, s.aboveReserve, before, after)
	if err != nil {
		return content, "", err
	}
	spared, err := s.spareUnsure(ctx, snaps, r.tree, &turns, now.ID)
	if err != nil {
		return content, "", err
	}
	before = snapshot.ID(turns.Before)
	undo := target
	undo.ID, undo.Key, undo.ChannelID, undo.Before, undo.After = 0, rand.Text(), r.channelID, string(now.ID), ""
	undo.TakesBack, undo.Undone, undo.Gap = !target.Undone, !target.Undone, ""
	own, err := snaps.Compare(before, after, now.ID)
	if err != nil {
		return content, "", err
	}
	git, err := s.planGit(ctx, own, r.tree, undo)
	if err != nil {
		return content, "", err
	}
	git.NoteLeftOut(now.LeftOut)
	plan := undoPlan{Key: undo.Key, Heading: notice.New("↩️ %s undid %s.", notice.Text(r.by.Name), title(target)), From: before, Git: git.Report(), Spared: spared}
	// Commits made since the turn go with the branch, so their files count as the turn's own.
	if plan.To, err = snaps.Overlay(after, now.ID, git.LaterFiles()); err != nil {
		return content, "", err
	}
	u := undoing{undoPlan: plan, tree: r.tree, checkpoint: undo, leftOut: now.LeftOut, served: served}
	if u.effects, err = snaps.effectsOf(plan); err != nil {
		return content, "", err
	}
	risk := riskOf(turns, own, git.LaterFiles(), u.effects)
	if risk.others, err = s.otherThreadsOf(ctx, snaps, r, target, risk); err != nil {
		return content, "", err
	}
	if risk.exists() && risk.digest() != r.accepted {
		return risk.question(target), risk.digest(), nil
	}
	written := setOf(paths(u.effects.changes, nil))
	u.checkpoint.Unsure = slices.DeleteFunc(slices.Clone(target.Unsure), func(name string) bool { return !written[name] })
	u.checkpoint.Private, u.HidesLeftOut = target.Private || risk.others.overwritesPrivate, risk.others.hasPrivate
	if risk.others.overwrites() {
		u.Overwritten = risk.edited
	}

	if len(turns.keys) > 0 {
		if err := s.store.JoinTurns(ctx, undo, turns.keys); err != nil {
			return content, "", err
		}
	}
	// Stored first, so that an undo which is interrupted can be finished or undone, and the agent is warned.
	if err := s.savePlan(ctx, r.tree, u.undoPlan); err != nil {
		return content, "", err
	}
	if err := s.store.BeginUndo(ctx, &u.checkpoint, unfinishedNote(undo)); err != nil {
		return content, "", err
	}
	s.opts.Log.Info("undo", "agent", r.tree.agent.Name, "person", r.by.ID, "takes_back", undo.TakesBack, "changes", len(u.effects.changes))
	ctx = context.WithoutCancel(ctx) // half an undo is worse than a late shutdown
	// Git goes first. If it fails there may be nothing to repair, and no commit can revert pulled work.
	content, err = s.complete(ctx, snaps, u, git.Apply(s.gitRunner(ctx, r.tree)))
	return content, "", err
}

// An undoing is an undo in progress.
type undoing struct {
	undoPlan
	tree       agentTree
	checkpoint store.Checkpoint
	effects    effects
	leftOut    []string
	// served reports whether a preview has run since the undo began. It is nil after a crash.
	served func() bool
}

func (snaps *treeSnapshots) effectsOf(plan undoPlan) (effects, error) {
	changed, err := snaps.difference(plan.From, plan.To)
	if err != nil {
		return effects{}, err
	}
	lost, err := snaps.Lost(plan.From, plan.To)
	return effects{changed.Paths, lost, plan.Git, plan.Spared}, err
}

// complete does all that follows git's part of an undo, and returns the notice.
func (s *Service) complete(ctx context.Context, snaps *treeSnapshots, u undoing, gitErr error) (store.Content, error) {
	warning := unfinishedNote(u.checkpoint)
	failure, cause := gitErr, "Git failed (the log has the cause)"
	if gitErr == nil {
		var blocked []string
		blocked, failure = snaps.Revert(ctx, s.workspace(u.tree.agent), u.From, u.To)
		cause = "Some files could not be written (the log has the cause)"
		u.effects.markBlocked(blocked)
	}
	changed, endErr := s.end(ctx, snaps, u.tree, &u.checkpoint, u.From)
	if endErr == nil && u.served != nil && u.served() {
		changed, endErr = s.sortOutUndo(ctx, snaps, &u, changed)
	}
	if gitErr != nil && endErr == nil && changed.isEmpty() {
		return store.Content{}, errors.Join(gitFailure(gitErr), s.store.CancelUndo(ctx, u.checkpoint, warning))
	}
	content := undoneNotice(u)
	if failure != nil {
		s.opts.Log.Error("cannot finish an undo", "agent", u.tree.agent.Name, "error", failure)
		content = partlyDoneNotice(u.checkpoint, cause)
	} else if err := s.store.ReplaceUndoNote(ctx, u.tree.agent.ID, warning, undoNote(u.checkpoint, u.effects, u.Overwritten)); err != nil {
		s.opts.Log.Warn("cannot record that an undo has finished", "agent", u.tree.agent.Name, "error", err)
	}
	if endErr != nil {
		s.opts.Log.Warn("cannot take the checkpoint after an undo", "agent", u.tree.agent.Name, "error", endErr)
		content = store.Content{Notice: content.Notice, Text: "This undo cannot itself be undone: its checkpoint failed."}
	}
	return content, nil
}

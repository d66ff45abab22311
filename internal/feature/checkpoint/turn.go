package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A turn is the checkpoint of a run in progress.
type turn struct {
	// taken is closed once checkpoint has its Before, or failure is set.
	taken chan struct{}
	// checkpoint is guarded by the lock of the tree's snapshots.
	checkpoint store.Checkpoint
	failure    error
	// first stores the checkpoint before the run's first action, and sets acted.
	first sync.Once
	acted bool
	// hasRead is set after a call that only reads, which is no such action.
	hasRead atomic.Bool
	// isCommand is set if the prompt is a command, whose shell lines may write with no call.
	isCommand bool
	// told is set if the prompt told the agent of an undo.
	told bool

	// served reports whether a preview has run beside the turn. The other fields then tell whose files are whose.
	served func() bool
	calls  calls
	// between are the files that changed while no turn ran: since the tree's last snapshot, or during a pause.
	between []string
	// ownBeforePause are those that a resumed turn is known to have written earlier.
	ownBeforePause map[string]bool
	resumed        bool
}

// beginTurn starts the snapshot, which runs in parallel with the model's first request. endTurn waits for it.
func (s *Service) beginTurn(ctx context.Context, run *orchestrator.Run, prompt *orchestrator.Prompt) {
	t, begun := s.turns.LoadOrStore(run, &turn{
		taken: make(chan struct{}), served: s.orch.WatchServers(run.Agent.ID), isCommand: prompt.IsCommand,
	})
	if !begun { // a run whose session was lost is prompted twice
		go func() {
			defer close(t.taken)
			t.failure = s.withSnapshots(treeOf(run), func(snaps *treeSnapshots) (err error) {
				last := snaps.newest
				if t.checkpoint, err = s.open(ctx, snaps, run, t); err == nil {
					snaps.running, t.resumed = &t.checkpoint, t.checkpoint.ID != 0
					if t.served() && !t.resumed {
						t.between = snaps.changedSince(last, snapshot.ID(t.checkpoint.Before))
					}
				}
				return err
			})
		}()
	}
	if prompt.IsCommand { // which carries no notes
		return
	}
	notes, err := s.store.UndoNotes(ctx, run.Agent.ID, run.Message.Conversation)
	if err != nil {
		run.Log.Warn("cannot look up what has been undone", "error", err)
	}
	prompt.Notes, t.told = append(prompt.Notes, notes...), len(notes) > 0
}

// open returns the checkpoint that a run begins, or the one that its message began before a pause.
func (s *Service) open(ctx context.Context, snaps *treeSnapshots, run *orchestrator.Run, t *turn) (store.Checkpoint, error) {
	earlier, err := s.store.Checkpoints(ctx, treeOf(run).id())
	if err != nil {
		return store.Checkpoint{}, err
	}
	if len(earlier) > 0 && earlier[0].IsTurn() && earlier[0].MessageID == run.Message.ID {
		gap := s.gapOnResume(ctx, snaps, treeOf(run), t, &earlier[0])
		earlier[0].Gap, earlier[0].After = gap, ""
		return earlier[0], s.store.UpdateCheckpoint(ctx, earlier[0])
	}
	if err := s.endInterrupted(ctx, snaps, treeOf(run), earlier); err != nil {
		return store.Checkpoint{}, err
	}
	now, err := s.take(ctx, snaps, treeOf(run), s.aboveReserve)
	key := rand.Text()
	return store.Checkpoint{
		Key: key, Turn: key, AgentID: run.Agent.ID, Tree: treeOf(run).id(), MessageID: run.Message.ID, ChannelID: run.Message.ChannelID,
		TurnAt: time.Now(), Before: string(now.ID),
	}, err
}

// gapOnResume reports whether a resumed turn's checkpoint may include changes that others made.
func (s *Service) gapOnResume(ctx context.Context, snaps *treeSnapshots, tree agentTree, t *turn, paused *store.Checkpoint) store.Gap {
	if isOpen(*paused) {
		return store.GapInterrupted
	}
	if now, err := s.take(ctx, snaps, tree, s.aboveReserve, snapshot.ID(paused.Before)); err == nil {
		if since, err := snaps.difference(snapshot.ID(paused.After), now.ID); err == nil && (t.sortOutPause(snaps, paused, since, now.ID) || since.isEmpty()) {
			return paused.Gap
		}
	}
	return store.GapPaused // also if it cannot be known
}

// readingTools cannot change a file.
var readingTools = []string{"Read", "Glob", "Grep"}

// onlyReads reports whether a turn still has nothing to undo after an action. One that is resumed may have.
func (t *turn) onlyReads(run *orchestrator.Run, action orchestrator.Action) bool {
	return action.Kind == orchestrator.UseTool && slices.Contains(readingTools, action.Name) &&
		!run.Message.CalledTool && !t.isCommand && !run.Setup.StartsPrograms(run.Profile)
}

// awaitCheckpoint blocks every action that may write until the checkpoint is stored, or is known to have failed.
func (s *Service) awaitCheckpoint(ctx context.Context, run *orchestrator.Run, action orchestrator.Action) orchestrator.Verdict {
	t, begun := s.turns.Load(run)
	if !begun {
		return orchestrator.Verdict{}
	}
	if t.onlyReads(run, action) {
		t.hasRead.Store(true)
		return orchestrator.Verdict{}
	}
	select {
	case <-t.taken:
	case <-ctx.Done():
		return orchestrator.Refuse("The call was ended before it could begin.")
	}
	s.noteCall(&t.calls, run, action)
	t.first.Do(func() {
		if t.acted = true; t.failure == nil && t.checkpoint.ID == 0 {
			t.failure = s.withSnapshots(treeOf(run), func(*treeSnapshots) error {
				return s.store.AddCheckpoint(context.WithoutCancel(ctx), &t.checkpoint)
			})
		}
	})
	return orchestrator.Verdict{}
}

// wait returns once the turn's fields no longer change.
func (t *turn) wait() {
	<-t.taken
	t.first.Do(func() {})
}

func (s *Service) countChanges(ctx context.Context, run *orchestrator.Run, receipt *orchestrator.Receipt) {
	t, begun := s.turns.Load(run)
	if !begun {
		return
	}
	if t.wait(); !t.acted && t.hasRead.Load() { // There is nothing to undo.
		return
	}
	var changed Changes
	var instructions, leftOut []string
	err := t.failure
	if err == nil && t.checkpoint.ID != 0 {
		served := t.served()
		if served {
			instructions = s.instructionsOf(ctx, run)
		}
		err = s.withSnapshots(treeOf(run), func(snaps *treeSnapshots) (err error) {
			changed, err = s.end(ctx, snaps, treeOf(run), &t.checkpoint)
			if err == nil && served && !changed.isEmpty() {
				changed, leftOut, err = s.sortOutTurn(ctx, snaps, run, t, changed, instructions)
			}
			changed.Checkpoint = t.checkpoint
			return err
		})
	}
	switch files := paths(changed.Paths, nil); {
	case errors.Is(err, snapshot.ErrTooLarge):
		receipt.Notes = append(receipt.Notes, "Cannot be undone: the workspace is too large for a checkpoint")
	case errors.Is(err, snapshot.ErrNoSpace):
		receipt.Notes = append(receipt.Notes, "Cannot be undone: the disk is too full for a checkpoint")
	case err != nil:
		run.Log.Warn("cannot take a checkpoint", "error", err)
		receipt.Notes = append(receipt.Notes, "Cannot be undone: the checkpoint failed")
	case len(files) > 0:
		receipt.Notes = append(receipt.Notes, notice.Counted(len(files), "file")+" changed")
		receipt.Buttons = append(receipt.Buttons, buttons(changed.Checkpoint)...)
	case len(changed.Git) > 0:
		receipt.Notes = append(receipt.Notes, "Changed in git only")
		receipt.Buttons = append(receipt.Buttons, buttons(changed.Checkpoint)...)
	}
	if err == nil {
		receipt.Notes = append(receipt.Notes, s.previewNotes(changed.Checkpoint, leftOut)...)
	}
}

func (s *Service) endTurn(ctx context.Context, run *orchestrator.Run, outcome orchestrator.Outcome) {
	t, begun := s.turns.LoadAndDelete(run)
	if !begun {
		return
	}
	t.wait()
	snaps := s.lock(treeOf(run))
	snaps.running = nil
	snaps.mu.Unlock()
	// Otherwise the model may never have seen the prompt, so the notes stay for the next one.
	if t.told && (t.acted || t.hasRead.Load() || outcome.Kind == orchestrator.Answered) {
		if err := s.store.ClearUndoNotes(ctx, run.Agent.ID, run.Message.Conversation); err != nil {
			run.Log.Warn("cannot record that the agent was told of an undo", "error", err)
		}
	}
}

// end takes a checkpoint's second snapshot, and returns the difference. It deletes the checkpoint if
// the turn changed nothing, or if the snapshot fails, since a later one would include others' edits.
func (s *Service) end(ctx context.Context, snaps *treeSnapshots, tree agentTree, checkpoint *store.Checkpoint, earlier ...snapshot.ID) (Changes, error) {
	fits := s.aboveReserve
	if !checkpoint.IsTurn() {
		fits = nil // The snapshot after an undo is small, and without it the removed files could not be restored.
	}
	now, err := s.take(ctx, snaps, tree, fits, append(earlier, snapshot.ID(checkpoint.Before))...)
	if err != nil {
		// If ctx has ended, the deletion fails too, and the checkpoint is ended later.
		return Changes{}, errors.Join(err, s.store.DeleteCheckpoint(ctx, *checkpoint))
	}
	checkpoint.After = string(now.ID)
	return s.storeEnded(ctx, snaps, *checkpoint)
}

// storeEnded is end for a checkpoint that has both its snapshots.
func (s *Service) storeEnded(ctx context.Context, snaps *treeSnapshots, checkpoint store.Checkpoint) (Changes, error) {
	changed, err := snaps.difference(snapshotIDs(checkpoint))
	if err != nil || (checkpoint.IsTurn() && changed.isEmpty()) {
		return Changes{}, errors.Join(err, s.store.DeleteCheckpoint(ctx, checkpoint))
	}
	return changed, s.store.UpdateCheckpoint(ctx, checkpoint)
}

func isOpen(checkpoint store.Checkpoint) bool { return checkpoint.After == "" }

// endInterrupted ends the checkpoints that a crash left open. The caller holds the tree's lock.
func (s *Service) endInterrupted(ctx context.Context, snaps *treeSnapshots, tree agentTree, checkpoints []store.Checkpoint) error {
	for _, checkpoint := range checkpoints {
		if !isOpen(checkpoint) {
			continue
		}
		checkpoint.Gap = store.GapInterrupted
		if _, err := s.end(ctx, snaps, tree, &checkpoint); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			s.opts.Log.Warn("cannot end a checkpoint that was interrupted", "agent", tree.agent.Name, "error", err)
		} else if !checkpoint.IsTurn() { // which finishUndo has given up
			if _, err := snaps.Revert(ctx, s.workspace(tree.agent), snaps.newest, snaps.newest); err != nil {
				s.opts.Log.Warn("cannot remove the drafts of an undo that was interrupted", "agent", tree.agent.Name, "error", err)
			}
			if err := s.announce(ctx, tree.agent, checkpoint.ChannelID, partlyDoneNotice(checkpoint, "DisClaw was stopped")); err != nil {
				return err
			}
		}
	}
	return nil
}

// recoverInterrupted finishes a tree's undo and ends its open checkpoints at once, before people edit the workspace.
func (s *Service) recoverInterrupted(ctx context.Context, tree agentTree) error {
	checkpoints, err := s.store.Checkpoints(ctx, tree.id())
	plan, planErr := s.loadPlan(ctx, tree)
	if err = errors.Join(err, planErr); err != nil || plan == nil && !slices.ContainsFunc(checkpoints, isOpen) {
		return err
	}
	if err := s.withLock(ctx, tree, func(*treeSnapshots) error { return nil }); !errors.Is(err, errBusy) { // a busy tree's run ends them itself
		return err
	}
	return nil
}

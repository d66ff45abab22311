package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/gitstate"
	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// planFact holds a tree's undoPlan from before the undo changes anything until people are told of it.
	planFact = "undo"
	// finishAgainAfter is how long a message waits while an interrupted undo cannot be finished.
	finishAgainAfter = 10 * time.Second
)

var errCommittedSince = errors.New("it would drop commits that were made since it began")

// An undoPlan has all that it takes to finish an undo after a crash.
type undoPlan struct {
	// Key is that of the undo's checkpoint.
	Key     string
	Heading notice.Notice
	// What differs between From and To becomes as in From.
	From, To snapshot.ID
	Git      gitstate.Report
	// Overwritten are the files that hold other threads' later work.
	Overwritten []string
	// Spared are the unsure files that stay as they are.
	Spared []string
	// HidesLeftOut is set if a private thread may have made what the snapshots leave out.
	HidesLeftOut bool
}

func (s *Service) savePlan(ctx context.Context, tree agentTree, plan undoPlan) error {
	text, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	return s.store.SetFact(ctx, tree.key(planFact), string(text))
}

// loadPlan returns nil if no undo is unfinished.
func (s *Service) loadPlan(ctx context.Context, tree agentTree) (plan *undoPlan, err error) {
	text, err := s.store.Fact(ctx, tree.key(planFact))
	if text == "" || json.Unmarshal([]byte(text), &plan) != nil { // Without its plan, an undo is reported as partly done.
		return nil, err
	}
	return plan, nil
}

func (s *Service) dropPlan(ctx context.Context, tree agentTree) error {
	return s.store.SetFact(ctx, tree.key(planFact), "")
}

// finishBeforeRun keeps a run from working on half an undo.
func (s *Service) finishBeforeRun(ctx context.Context, run *orchestrator.Run) error {
	plan, err := s.loadPlan(ctx, treeOf(run))
	if plan != nil {
		err = s.withSnapshots(treeOf(run), func(snaps *treeSnapshots) error { return s.finishUndo(ctx, snaps, treeOf(run)) })
	}
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	run.Log.Warn("cannot finish an undo that was interrupted", "error", err)
	s.reportFinish(treeOf(run), err)
	return orchestrator.Delay{
		Until:  time.Now().Add(finishAgainAfter),
		Reason: notice.New("An undo that was interrupted has to be finished first. %s", orchestrator.Explain(err)),
	}
}

func (s *Service) reportFinish(tree agentTree, err error) {
	s.orch.ReportTry(fmt.Sprint("undo:", tree.id()), orchestrator.Stuck{What: notice.New("The interrupted undo of **%s**", tree.agent.Name), Agent: tree.agent.Name}, err)
}

// finishUndo finishes the undo that a crash interrupted, if there is one, and tells its channel. It fails
// only while the engine or the store does. An undo that it gives up is left to endInterrupted.
func (s *Service) finishUndo(ctx context.Context, snaps *treeSnapshots, tree agentTree) (err error) {
	plan, err := s.loadPlan(ctx, tree)
	if plan == nil {
		return err
	}
	defer func() { s.reportFinish(tree, err) }()
	ctx = context.WithoutCancel(ctx)
	undo, err := s.store.Checkpoint(ctx, plan.Key)
	if errors.Is(err, store.ErrNotFound) { // It never began.
		return s.dropPlan(ctx, tree)
	} else if err != nil {
		return err
	}
	undo.Gap = store.GapInterrupted
	plan.Heading = notice.New("%s DisClaw was stopped meanwhile, and has finished it now.", plan.Heading)
	content, err := s.repeat(ctx, snaps, undoing{undoPlan: *plan, tree: tree, checkpoint: undo})
	if errors.Is(err, orchestrator.ErrEngineUnavailable) {
		return err
	} else if err != nil {
		s.opts.Log.Warn("gave up an undo that was interrupted", "agent", tree.agent.Name, "error", err)
	} else if err := s.announce(ctx, tree.agent, undo.ChannelID, content); err != nil {
		return err
	}
	return s.dropPlan(ctx, tree)
}

// repeat does what is left of an undo, and spares what people have done since the crash.
func (s *Service) repeat(ctx context.Context, snaps *treeSnapshots, u undoing) (content store.Content, err error) {
	now, err := s.take(ctx, snaps, u.tree, nil, u.From, u.To) // It is small, so the reserve may be used.
	if err != nil {
		return content, err
	}
	if u.effects, err = snaps.effectsOf(u.undoPlan); err != nil {
		return content, err
	}
	if err := s.repeatGit(ctx, snaps, u, now.ID); err != nil {
		return content, err
	}
	edited, err := snaps.editedSince(snapshot.ID(u.checkpoint.Before), u.From, now.ID)
	if err != nil {
		return content, err
	}
	if u.From, err = snaps.Overlay(u.From, now.ID, edited); err != nil {
		return content, err
	}
	u.effects.markBlocked(edited)
	u.leftOut = now.LeftOut
	return s.complete(ctx, snaps, u, nil)
}

// repeatGit plans afresh, so it needs no box if git's part was done.
func (s *Service) repeatGit(ctx context.Context, snaps *treeSnapshots, u undoing, now snapshot.ID) error {
	if !u.Git.HasWork {
		return nil
	}
	own, err := snaps.Compare(u.From, u.To, now)
	if err != nil {
		return err
	}
	git, err := s.checkGit(ctx, own, u.tree, u.checkpoint)
	if err != nil {
		return err
	}
	for _, fact := range git.Report().Facts {
		if fact.Kind == gitstate.Dropped && !slices.Contains(u.Git.Facts, fact) {
			return errCommittedSince
		}
	}
	return git.Apply(s.gitRunner(ctx, u.tree))
}

// editedSince lists the files that are now neither as an undo found them, nor as it would leave them.
func (snaps *treeSnapshots) editedSince(start, goal, now snapshot.ID) (edited []string, err error) {
	differs := map[string]int{}
	for _, id := range []snapshot.ID{start, goal} {
		changed, err := snaps.difference(id, now)
		if err != nil {
			return nil, err
		}
		for _, name := range paths(changed.Paths, func(c snapshot.Change) bool { return c.Kind != snapshot.Deleted }) {
			if differs[name]++; differs[name] == 2 {
				edited = append(edited, name)
			}
		}
	}
	return edited, nil
}

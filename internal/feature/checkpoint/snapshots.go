package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// A tree keeps its newest checkpoints within these limits, and always at least one. Turns and undos
	// are counted apart, so that an undo never takes the place of a turn.
	maxCheckpoints = 30
	maxBytes       = 2 << 30
	// snapshotTimeout limits how long a tool or a receipt waits for a snapshot.
	snapshotTimeout = time.Minute
)

// treeSnapshots is one tree's snapshot store, with the lock that guards it.
type treeSnapshots struct {
	*snapshot.Store
	// tree is as it was first seen, so only its ids and its task's name are sure.
	tree agentTree
	// unpruned is set if the store has new files.
	unpruned atomic.Bool
	mu       sync.Mutex
	// newest survives pruning, so that the next snapshot finds its files stored.
	newest  snapshot.ID
	removed bool
	// running is the checkpoint of the run at work, which may not be stored yet.
	running *store.Checkpoint
}

func (s *Service) lock(tree agentTree) *treeSnapshots {
	snaps, _ := s.snapshots.LoadOrStore(tree.id(), &treeSnapshots{tree: tree})
	snaps.mu.Lock()
	return snaps
}

// withSnapshots calls work while nothing else uses the tree's snapshots.
func (s *Service) withSnapshots(tree agentTree, work func(*treeSnapshots) error) error {
	snaps := s.lock(tree)
	defer snaps.mu.Unlock()
	return s.withStore(tree, snaps, work)
}

// withStore is withSnapshots for a caller that holds the lock.
func (s *Service) withStore(tree agentTree, snaps *treeSnapshots, work func(*treeSnapshots) error) (err error) {
	if snaps.removed {
		return errGone
	}
	if snaps.Store == nil {
		opened, err := snapshot.Open(s.snapshotDir(tree))
		if err != nil {
			return err
		}
		snaps.Store = opened.ForTask(tree.task.Folder())
	}
	if err = work(snaps); errors.Is(err, snapshot.ErrGone) {
		return fmt.Errorf("%w: %w", errGone, err)
	}
	return err
}

// aboveReserve is a snapshot.SpaceCheck. It allows the write if the disk cannot be measured.
func (s *Service) aboveReserve(bytes int64) bool {
	if s.reserveMB.Load() == 0 {
		return true
	}
	free, err := s.opts.Free(s.opts.Dir)
	return err != nil || free-bytes >= s.reserveMB.Load()<<20
}

// take ignores no path that one of the earlier snapshots holds.
func (s *Service) take(ctx context.Context, snaps *treeSnapshots, tree agentTree, fits snapshot.SpaceCheck, earlier ...snapshot.ID) (snapshot.Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, snapshotTimeout)
	defer cancel()
	now, err := snaps.WithSpaceCheck(fits).Take(ctx, s.workspace(tree.agent), earlier...)
	if err != nil || now.ID != snaps.newest { // a failure may leave files behind
		snaps.unpruned.Store(true)
		s.pruneWanted.Send()
	}
	if err == nil {
		snaps.newest = now.ID
	}
	return now, err
}

// Remove deletes the snapshots of an agent that is being deleted, with its tasks'. It can be repeated.
func (s *Service) Remove(agentID int64) error {
	own := agentTree{agent: store.Agent{ID: agentID}}
	s.snapshots.LoadOrStore(own.id(), &treeSnapshots{tree: own})
	for _, snaps := range s.snapshots.Range {
		if snaps.tree.agent.ID == agentID {
			snaps.mu.Lock()
			snaps.Store, snaps.removed = nil, true
			snaps.mu.Unlock()
			s.reportFinish(snaps.tree, nil)
		}
	}
	return os.RemoveAll(s.snapshotDir(own))
}

// Run cleans up after an earlier process, and then prunes old checkpoints until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var cleaning sync.WaitGroup
	defer cleaning.Wait()
	cleaning.Go(func() {
		// Only an undo's git part needs the engine, which may start later than DisClaw.
		untilEngineIsUp := retry.Policy{Permanent: func(err error) bool { return !errors.Is(err, orchestrator.ErrEngineUnavailable) }}
		if err := untilEngineIsUp.Do(ctx, func() error { return s.cleanUp(ctx) }); err != nil && ctx.Err() == nil {
			s.opts.Log.Warn("cannot clean up the checkpoints", "error", err)
		}
	})
	for ctx.Err() == nil {
		s.pruneWanted.Wait(ctx, time.Time{})
		for tree, snaps := range s.snapshots.Range {
			if ctx.Err() != nil || !snaps.unpruned.Swap(false) {
				continue
			}
			if err := s.prune(ctx, snaps.tree, maxCheckpoints, maxBytes); err != nil && !errors.Is(err, errGone) && ctx.Err() == nil {
				s.opts.Log.Warn("cannot prune the checkpoints", "tree", tree, "error", err)
			}
		}
	}
}

// cleanUp removes the snapshots of deleted agents, and ends the checkpoints that were interrupted.
func (s *Service) cleanUp(ctx context.Context) error {
	entries, failure := os.ReadDir(s.opts.Dir)
	if errors.Is(failure, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		id, err := strconv.ParseInt(entry.Name(), 10, 64)
		if err != nil {
			continue
		}
		agent, err := s.store.Agent(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			err = s.removeOrphan(agentTree{agent: store.Agent{ID: id}})
		} else if err == nil {
			err = errors.Join(s.recoverInterrupted(ctx, agentTree{agent: agent}), s.cleanUpTasks(ctx, agent))
		}
		failure = errors.Join(failure, err)
	}
	return failure
}

// removeOrphan is Remove, except that the tree stays usable: a restored database can hand out its id again.
func (s *Service) removeOrphan(tree agentTree) error {
	snaps := s.lock(tree)
	defer snaps.mu.Unlock()
	if snaps.Store != nil { // a new agent has it by now
		return nil
	}
	return os.RemoveAll(s.snapshotDir(tree))
}

// prune forgets the oldest checkpoints until the rest fit, and frees what only they needed.
func (s *Service) prune(ctx context.Context, tree agentTree, count int, bytes int64) error {
	snaps := s.lock(tree)
	defer snaps.mu.Unlock()
	if snaps.Store == nil { // It has been removed or forgotten since it asked.
		return nil
	}
	return s.withStore(tree, snaps, func(snaps *treeSnapshots) error {
		if plan, err := s.loadPlan(ctx, tree); plan != nil || err != nil {
			return err // An unfinished undo needs its snapshots.
		}
		all, err := s.store.Checkpoints(ctx, tree.id())
		if err != nil {
			return err
		}
		var kept []store.Checkpoint
		counts := map[bool]int{}
		for _, checkpoint := range all {
			if counts[checkpoint.IsTurn()]++; counts[checkpoint.IsTurn()] <= count {
				kept = append(kept, checkpoint)
			} else if err := s.forget(ctx, tree, checkpoint); err != nil {
				return err
			}
		}
		for ; ; kept = kept[:len(kept)-1] {
			size, err := snaps.WithSpaceCheck(s.aboveReserve).Keep(snaps.needed(kept))
			if err != nil || size <= bytes || len(kept) <= 1 {
				return err
			}
			if err := s.forget(ctx, tree, kept[len(kept)-1]); err != nil {
				return err
			}
		}
	})
}

func snapshotIDs(checkpoint store.Checkpoint) (before, after snapshot.ID) {
	return snapshot.ID(checkpoint.Before), snapshot.ID(checkpoint.After)
}

func (snaps *treeSnapshots) needed(checkpoints []store.Checkpoint) []snapshot.ID {
	ids := []snapshot.ID{snaps.newest}
	if snaps.running != nil {
		checkpoints = append(slices.Clip(checkpoints), *snaps.running)
	}
	for _, checkpoint := range checkpoints {
		before, after := snapshotIDs(checkpoint)
		ids = append(ids, before, after)
	}
	return slices.DeleteFunc(ids, func(id snapshot.ID) bool { return id == "" })
}

package checkpoint

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A preview writes in a tree while a turn or an undo does, and nothing on a file says who wrote it.
// So a checkpoint that was taken beside one keeps what its work is known to have written, drops what
// that is known not to have, and lists the rest as unsure. An undo never overwrites later changes to those.

// maxUnsure bounds a checkpoint's list. Further files count as its own, so an undo asks about them.
const maxUnsure = 1000

// calls are what a turn's tool calls say about the files that it wrote.
type calls struct {
	mu sync.Mutex
	// named are the paths that they are seen to change.
	named []string
	// ranProgram is set if the turn may have written others too.
	ranProgram bool
}

func (s *Service) noteCall(c *calls, run *orchestrator.Run, action orchestrator.Action) {
	if action.Kind != orchestrator.UseTool {
		return
	}
	call := guard.Call{Tool: action.Name, Input: action.Input, Dir: action.Dir}
	if s.opts.Link != nil {
		call.Link = func(name string) string { return s.opts.Link(run.Agent.Name, name) }
	}
	writes := guard.Check(run.Profile, call).Writes
	c.mu.Lock()
	defer c.mu.Unlock()
	c.named = append(c.named, writes...)
	c.ranProgram = c.ranProgram || action.Name == "Bash" || strings.HasPrefix(action.Name, "mcp__")
}

// isAtOrBelow ignores letter case, as the host's file system may.
func isAtOrBelow(name string, paths []string) bool {
	return slices.ContainsFunc(paths, func(top string) bool {
		return len(name) >= len(top) && strings.EqualFold(name[:len(top)], top) && (len(name) == len(top) || name[len(top)] == '/')
	})
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// changedSince lists the files that differ from an earlier snapshot, or none if that cannot be known.
func (snaps *treeSnapshots) changedSince(earlier, now snapshot.ID) []string {
	if earlier == "" || now == "" {
		return nil
	}
	changed, _ := snaps.difference(earlier, now)
	return paths(changed.Paths, nil)
}

// sortOutTurn takes a preview's files out of a turn's ended checkpoint. leftOut are those that a program of the turn may have written too.
func (s *Service) sortOutTurn(ctx context.Context, snaps *treeSnapshots, run *orchestrator.Run, t *turn, changed Changes, instructions []string) (_ Changes, leftOut []string, err error) {
	t.calls.mu.Lock()
	defer t.calls.mu.Unlock()
	isExact := !t.calls.ranProgram && !t.resumed && !run.Setup.StartsPrograms(run.Profile)
	var own, others, unsure []string
	between := setOf(t.between)
	for _, name := range paths(changed.Paths, nil) {
		switch {
		case t.ownBeforePause[name], isAtOrBelow(name, t.calls.named):
			own = append(own, name)
		case isExact, isAtOrBelow(name, instructions): // An undo must not bring back what was set aside.
			others = append(others, name)
		case between[name]:
			others, leftOut = append(others, name), append(leftOut, name)
		case len(unsure) < maxUnsure:
			unsure = append(unsure, name)
		}
	}
	before, after := snapshotIDs(t.checkpoint)
	if isExact { // This also drops what happened in git and in ignored folders.
		before, err = snaps.Overlay(after, before, own)
	} else {
		before, err = snaps.Overlay(before, after, others)
	}
	if err != nil {
		return changed, nil, err
	}
	t.checkpoint.Before, t.checkpoint.Unsure = string(before), unsure
	changed, err = s.storeEnded(ctx, snaps, t.checkpoint)
	return changed, leftOut, err
}

// sortOutPause takes the files that changed during a pause beside a preview out of the turn's checkpoint. It
// fails, and leaves the checkpoint as it is, if the turn is known to have written one of them, or git has changed.
func (t *turn) sortOutPause(snaps *treeSnapshots, paused *store.Checkpoint, since Changes, now snapshot.ID) (ok bool) {
	if !t.served() && len(paused.Unsure) == 0 {
		return false
	}
	t.ownBeforePause = setOf(snaps.changedSince(snapshotIDs(*paused)))
	for _, name := range paused.Unsure {
		delete(t.ownBeforePause, name)
	}
	others := paths(since.Paths, nil)
	if len(since.Git) > 0 || slices.ContainsFunc(others, func(name string) bool { return t.ownBeforePause[name] }) {
		return false
	}
	before, err := snaps.Overlay(snapshot.ID(paused.Before), now, others)
	if err != nil {
		return false
	}
	isOthers := setOf(others)
	paused.Before, t.between = string(before), others
	paused.Unsure = slices.DeleteFunc(paused.Unsure, func(name string) bool { return isOthers[name] })
	return true
}

// sortOutUndo takes out of an undo's ended checkpoint all files that the undo did not write.
func (s *Service) sortOutUndo(ctx context.Context, snaps *treeSnapshots, u *undoing, changed Changes) (Changes, error) {
	own := setOf(paths(u.effects.changes, nil))
	before, after := snapshotIDs(u.checkpoint)
	before, err := snaps.Overlay(before, after, paths(changed.Paths, func(c snapshot.Change) bool { return !own[c.Path] }))
	if err != nil {
		return changed, err
	}
	u.checkpoint.Before = string(before)
	return s.storeEnded(ctx, snaps, u.checkpoint)
}

// previewNotes are for the receipt.
func (s *Service) previewNotes(checkpoint store.Checkpoint, leftOut []string) (notes []string) {
	const maxLength = 40
	if len(checkpoint.Unsure) > 0 {
		notes = append(notes, notice.Counted(len(checkpoint.Unsure), "file")+" of those perhaps by the preview")
	}
	if len(leftOut) > 0 {
		first := strings.Join(strings.Fields(s.orch.Secrets().Mask(snapshot.InTree(leftOut[0]))), " ")
		note := "Taken for the preview's: " + notice.Shorten(strings.ToValidUTF8(first, "?"), maxLength)
		if len(leftOut) > 1 {
			note += " and " + notice.Counted(len(leftOut)-1, "more file")
		}
		notes = append(notes, note)
	}
	return notes
}

// spareUnsure takes out of a span the unsure files that have changed again, unless a turn since is known to have written them.
func (s *Service) spareUnsure(ctx context.Context, snaps *treeSnapshots, tree agentTree, turns *span, now snapshot.ID) (spared []string, err error) {
	if len(turns.Unsure) == 0 {
		return nil, nil
	}
	before, after := snapshotIDs(turns.Checkpoint)
	own, err := snaps.Compare(before, after, now)
	if err != nil {
		return nil, err
	}
	all, err := s.store.Checkpoints(ctx, tree.id())
	if err != nil {
		return nil, err
	}
	unsure := setOf(turns.Unsure)
	for _, c := range all {
		if c.ID < turns.ID || !c.IsTurn() || !c.InEffect() || isOpen(c) {
			continue
		}
		isUnsure := setOf(c.Unsure)
		for _, name := range snaps.changedSince(snapshotIDs(c)) {
			unsure[name] = unsure[name] && isUnsure[name]
		}
	}
	spared = slices.DeleteFunc(slices.Concat(own.Conflicts, turns.edited), func(name string) bool { return !unsure[name] })
	slices.Sort(spared)
	spared = slices.Compact(spared)
	turns.edited = slices.DeleteFunc(slices.Clone(turns.edited), func(name string) bool { return unsure[name] })
	before, err = snaps.Overlay(before, after, spared)
	turns.Before = string(before)
	return spared, err
}

// instructionsOf must be called without the lock of the snapshots, which their own lock comes before.
func (s *Service) instructionsOf(ctx context.Context, run *orchestrator.Run) []string {
	if s.opts.Instructions == nil {
		return nil
	}
	names, err := s.opts.Instructions(ctx, run)
	if err != nil {
		s.opts.Log.Warn("cannot list the instructions", "agent", run.Agent.Name, "error", err)
	}
	return names
}

// pauseForInstructions pauses an agent's previews if undoing these checkpoints would change its
// instructions, since that change would be set aside as theirs.
func (s *Service) pauseForInstructions(ctx context.Context, tree agentTree, checkpoints ...store.Checkpoint) (resume func()) {
	var trees []store.Tree
	for _, serving := range s.orch.Servings(tree.agent.ID) {
		trees = append(trees, serving.Tree)
	}
	var changed []string
	if len(trees) > 0 {
		_ = s.withSnapshots(tree, func(snaps *treeSnapshots) error { // The undo itself reports a failure.
			for _, c := range checkpoints {
				changed = append(changed, snaps.changedSince(snapshotIDs(c))...)
			}
			return nil
		})
	}
	if len(changed) > 0 {
		instructions := s.instructionsOf(ctx, &orchestrator.Run{Agent: tree.agent})
		if slices.ContainsFunc(changed, func(name string) bool { return isAtOrBelow(name, instructions) }) {
			return s.orch.PauseServers(trees...)
		}
	}
	return func() {}
}

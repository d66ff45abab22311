package instructions

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/store"
)

const (
	// A change to one root that is larger than this is not shown, and so cannot be kept.
	maxShownFiles, maxShownBytes = 200, 1 << 20
	// maxPending is how many of an agent's changes wait for Keep.
	maxPending = 50
)

// A change is what a turn did to one path.
type change struct {
	Path          string
	Before, After workspace.Node
}

// A finding is all that a turn changed without consent.
type finding struct {
	Changes []change
	// Moved are the roots that could not be read or shown, and go to workspace.SetAsideFolder whole.
	Moved []string
	// CutOff is set if the turn's end was not seen, so that people may have made some of the changes.
	CutOff bool
	// Overlapped is set if any of several turns may have made them.
	Overlapped bool
	// InPreview is set if a preview ran, so that it or people may have made them.
	InPreview bool
}

func (f finding) isEmpty() bool { return len(f.Changes)+len(f.Moved) == 0 }

// differences is sorted by path.
func differences(before, after workspace.Nodes) (changes []change) {
	all := workspace.Nodes{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] {
			changes = append(changes, change{name, before[name], after[name]})
		}
	}
	return changes
}

func filterTree(tree workspace.Nodes, wanted func(name string) bool) workspace.Nodes {
	tree = maps.Clone(tree)
	maps.DeleteFunc(tree, func(name string, _ workspace.Node) bool { return !wanted(name) })
	return tree
}

func canBeShown(changes []change) bool {
	var size int
	for _, c := range changes {
		size += len(c.Before.Data) + len(c.After.Data)
	}
	return len(changes) <= maxShownFiles && size <= maxShownBytes
}

// setAside brings the instructions back to the baseline. If its turns are over, it then deletes the baseline.
// The notice is stored first, so it is safe to repeat after a failure or a crash.
func (s *Service) setAside(ctx context.Context, agent store.Agent, state *agentState) (changed bool, err error) {
	b := state.baseline
	if b == nil {
		return false, nil
	}
	found, now, err := s.examine(ctx, agent, b)
	if err != nil {
		return false, err
	}
	if changed = !found.isEmpty(); changed {
		suspects := b.suspects()
		blamed := suspects[max(0, slices.IndexFunc(suspects, (*turn).isOver))]
		found.CutOff, found.Overlapped, blamed.blamed = b.recovered, len(suspects) > 1, true
		found.InPreview = slices.ContainsFunc(suspects, func(t *turn) bool { return t.IsPreview })
		if err := s.report(ctx, agent, blamed, found); err != nil {
			return false, err
		}
		if err := s.restore(agent, found.Moved, differences(now, b.Trusted)); err != nil {
			return false, err
		}
		s.opts.Log.Warn("changes to the instructions set aside", "agent", agent.Name, "files", len(found.Changes), "moved_whole", len(found.Moved))
	}
	return changed, s.dropEndedTurns(ctx, agent, state)
}

// examine trusts what was allowed, and compares the rest. A turn at work may make an allowed write
// between the two, so a difference then counts only if it is found again.
func (s *Service) examine(ctx context.Context, agent store.Agent, b *baseline) (found finding, now workspace.Nodes, err error) {
	const looks = 3
	for range looks {
		if applied := s.applyAllowed(ctx, agent, b); s.acceptMemory(ctx, agent, b) || applied {
			if err := s.saveBaseline(agent, b); err != nil {
				return found, nil, err
			}
		}
		if found, now, err = s.compare(ctx, agent, b); err != nil || found.isEmpty() || !b.isInUse() {
			break
		}
	}
	return found, now, err
}

// compare also returns the instructions as they will be once found.Moved are gone.
func (s *Service) compare(ctx context.Context, agent store.Agent, b *baseline) (found finding, now workspace.Nodes, err error) {
	// A workspace that is out of reach has not changed.
	if _, err := s.read(ctx, agent, root{Path: "."}); err != nil {
		return found, nil, err
	}
	now = workspace.Nodes{}
	for _, r := range b.Roots {
		tree, err := s.read(ctx, agent, r)
		if err != nil || !canBeShown(differences(filterTree(b.Trusted, r.covers), tree)) {
			found.Moved = append(found.Moved, s.opts.Workspaces.FirstNonFolder(agent.Name, r.Path))
		} else {
			maps.Copy(now, tree)
		}
	}
	slices.Sort(found.Moved)
	found.Moved = slices.Compact(found.Moved)
	stays := func(name string) bool {
		return !slices.ContainsFunc(found.Moved, func(moved string) bool { return name == moved || isBelow(name, moved) })
	}
	now = filterTree(now, stays)
	found.Changes = differences(filterTree(b.Trusted, stays), now)
	return found, now, nil
}

// report stores a finding for Keep, and posts it.
func (s *Service) report(ctx context.Context, agent store.Agent, t *turn, found finding) error {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s%#v%q", t.Key, found.Changes, found.Moved))
	row := store.SetAside{Key: fmt.Sprintf("%x", sum[:16]), AgentID: agent.ID, ChannelID: t.Place}
	if err := s.save(agent.ID, row.Key, found); err != nil {
		return err
	}
	defer s.pruneFindings(ctx, agent)
	if err := s.opts.Store.AddSetAside(ctx, row, maxPending); err != nil || row.ChannelID == store.NoChannel {
		return err
	}
	return s.orch.Announce(ctx, postKey(agent, row), row.ChannelID, s.setAsideNotice(agent, row, found))
}

func (s *Service) restore(agent store.Agent, moved []string, changes []change) error {
	for _, name := range moved {
		if _, err := s.opts.Workspaces.MoveAside(agent.Name, name); err != nil {
			return err
		}
	}
	return apply(agent, changes, s.opts.Workspaces.Put)
}

// apply removes before it writes, since a file may need the name of a folder, or the reverse.
func apply(agent store.Agent, changes []change, put func(agent, name string, node workspace.Node) error) error {
	for _, exists := range []bool{false, true} {
		for _, c := range changes {
			if c.After.Exists != exists {
				continue
			}
			if err := put(agent.Name, c.Path, c.After); err != nil {
				return err
			}
		}
	}
	return nil
}

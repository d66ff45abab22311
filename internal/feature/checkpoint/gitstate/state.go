// Package gitstate records a git repository's refs, HEAD and index, and restores them. It reads the
// repository's files through os.Root, so recording runs no program. Git itself runs only in a box.
package gitstate

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
)

const stashRef = "refs/stash"

// A State is what a repository holds besides its objects, settings and working files. A nil State
// stands for no repository. It is stored as JSON.
type State struct {
	// Unknown is Unrecorded or Unsupported if the other fields could not be filled.
	Unknown Kind
	// Dir is git's own folder, relative to the workspace. CommonDir differs from it in a linked worktree.
	Dir, CommonDir string
	// Head is the full name of a branch, or a commit's id if HEAD is detached.
	Head string
	// Refs holds the object ids of branches, tags, notes and the stash, by full name.
	Refs map[string]string
	// StashLog is the reflog that lists the stash's entries.
	StashLog []byte
	Index    []byte
	// Operation holds the files of a merge, rebase or the like that is under way, by their path in Dir.
	Operation map[string][]byte
	// Pushes holds the reflog's latest line about a push, for each remote-tracking branch that has one.
	Pushes map[string]string
	// Locks are the paths in the workspace of the lock files that would stop an undo.
	Locks []string
	// Shared is set if another of the agent's trees has a working tree of the repository. Taken are their HEADs.
	Shared bool     `json:",omitempty"`
	Taken  []string `json:",omitempty"`
}

// A Repository is one working tree at three moments: before a turn, after it, and now.
type Repository struct {
	// Path is relative to the workspace, which is ".".
	Path               string
	Before, After, Now *State
}

func (s *State) same(other *State) bool {
	return len(s.changedRefs(other)) == 0 && s.sameCheckout(other)
}

func (s *State) sameHead(other *State) bool {
	return s.Head == other.Head && s.commit() == other.commit()
}

// sameCheckout compares what belongs to one working tree.
func (s *State) sameCheckout(other *State) bool {
	return s.sameHead(other) && maps.EqualFunc(s.Operation, other.Operation, bytes.Equal) && len(s.changedInIndex(other)) == 0
}

func (s *State) sameRef(other *State, ref string) bool {
	return s.Refs[ref] == other.Refs[ref] && (ref != stashRef || slices.Equal(s.objects(ref), other.objects(ref)))
}

func (s *State) changedRefs(other *State) []string {
	return slices.DeleteFunc(allKeys(s.Refs, other.Refs), func(ref string) bool { return s.sameRef(other, ref) })
}

func (s *State) isDetached() bool { return isObjectID(s.Head) }

// commit is empty on a branch that has no commit yet.
func (s *State) commit() string {
	if s.isDetached() {
		return s.Head
	}
	return s.Refs[s.Head]
}

// objects lists what a ref points to. For the stash that is every entry.
func (s *State) objects(ref string) (ids []string) {
	if s.Refs[ref] == "" {
		return nil
	}
	if ref == stashRef {
		for line := range strings.Lines(string(s.StashLog)) {
			if fields := strings.Fields(line); len(fields) > 1 && isObjectID(fields[1]) {
				ids = append(ids, fields[1])
			}
		}
	}
	return slices.Compact(append(ids, s.Refs[ref]))
}

// pushedSince lists the remote-tracking branches that were pushed to after earlier, which may be nil.
func (s *State) pushedSince(earlier *State) []string {
	if s == nil || earlier != nil && earlier.Unknown != "" {
		return nil
	}
	earlier = cmp.Or(earlier, &State{})
	return slices.DeleteFunc(allKeys(s.Pushes), func(ref string) bool { return s.Pushes[ref] == earlier.Pushes[ref] })
}

// allKeys returns the keys that are in any of the maps, sorted.
func allKeys[V any](all ...map[string]V) (keys []string) {
	for _, one := range all {
		keys = slices.AppendSeq(keys, maps.Keys(one))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// isObjectID accepts SHA-1 and SHA-256.
func isObjectID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

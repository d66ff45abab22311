package gitstate

import (
	"path"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/store"
)

// TaskFolder returns the folder of the task that a path of the workspace lies in, or "" if there is none.
func TaskFolder(name string) string {
	rest, found := strings.CutPrefix(name, store.TasksFolder+"/")
	if !found {
		return ""
	}
	task, _, _ := strings.Cut(rest, "/")
	return store.TasksFolder + "/" + task
}

// readOtherTrees fills in Shared and Taken for the working tree in the folder top.
func (r *Reader) readOtherTrees(s *State, top string) {
	add := func(checkout, gitDir string) {
		if TaskFolder(checkout) != TaskFolder(top) {
			s.Shared, s.Taken = true, append(s.Taken, strings.TrimPrefix(r.line(gitDir+"/HEAD"), "ref: "))
		}
	}
	if s.Dir != s.CommonDir {
		add(s.CommonDir, s.CommonDir)
	}
	worktrees := s.CommonDir + "/worktrees"
	if info, ok := r.lstat(worktrees); !ok || !info.IsDir() {
		return
	}
	var names []string
	names, r.err = disk.Names(r.root, worktrees, maxEntries+1)
	slices.Sort(names)
	for _, name := range names {
		dir := path.Join(worktrees, name)
		if info, ok := r.lstat(dir); ok && info.IsDir() && dir != s.Dir {
			add(resolve(dir, r.line(dir+"/gitdir")), dir)
		}
	}
}

// dropOthersActivity leaves the locks and pushes of this working tree alone in a Shared state.
func (s *State) dropOthersActivity() {
	own := []string{s.Dir + "/index.lock", s.Dir + "/HEAD.lock", path.Join(s.CommonDir, s.Head) + ".lock"}
	s.Locks = slices.DeleteFunc(s.Locks, func(lock string) bool { return !slices.Contains(own, lock) })
	for ref := range s.Pushes {
		if _, branch, _ := strings.Cut(ref, "/"); branch != shortRef(s.Head) {
			delete(s.Pushes, ref)
		}
	}
}

func isShared(states ...*State) bool {
	return slices.ContainsFunc(states, func(s *State) bool { return s != nil && s.Shared })
}

func isTaken(ref string, states ...*State) bool {
	return strings.HasPrefix(ref, "refs/") && slices.ContainsFunc(states, func(s *State) bool { return s != nil && slices.Contains(s.Taken, ref) })
}

// ownRefs lists the refs that the turn changed. In a repository that other trees work in meanwhile, only a
// branch that this one had checked out is known to be the turn's.
func (r Repository) ownRefs() []string {
	changed := r.Before.changedRefs(r.After)
	if !isShared(r.Before, r.After) && !isTakenSince(changed, r.Now) {
		return changed
	}
	return slices.DeleteFunc(changed, func(ref string) bool {
		return ref != r.Before.Head && ref != r.After.Head || isTaken(ref, r.Before, r.After, r.Now)
	})
}

// isTakenSince notices a task whose branch was made just before a snapshot, and its worktree just after.
func isTakenSince(refs []string, now *State) bool {
	return slices.ContainsFunc(refs, func(ref string) bool { return isTaken(ref, now) })
}

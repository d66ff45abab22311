package snapshot

import (
	"strings"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/gitstate"
	"github.com/disclaw/disclaw/store"
)

// A scope is the part of a workspace that snapshots cover: a task's folder, or, if it is empty, all but the
// tasks' folders. Paths are relative to the workspace in both, as those in git's files and in commands are.
type scope string

// ForTask returns a Store that covers only a task's folder. An empty folder stands for the agent's own tree.
func (s *Store) ForTask(folder string) *Store { return &Store{s.dir, s.fits, scope(folder)} }

// covers is true of the paths in the scope, and of the folders that lead to it.
func (s scope) covers(path string) bool {
	if path == store.TasksFolder {
		return s != ""
	}
	return gitstate.TaskFolder(path) == string(s)
}

// isBelow reports whether the scope lies inside a folder, whose .gitignore then does not count.
func (s scope) isBelow(folder string) bool {
	return s != "" && (folder == "" || folder == store.TasksFolder)
}

// InTree shortens a path in a task's folder, or a fact about its repository, to what people in the task call it.
func InTree(name string) string {
	rest, inTask := strings.CutPrefix(name, store.TasksFolder+"/")
	if at := strings.IndexAny(rest, "/:"); inTask && at >= 0 {
		return strings.TrimPrefix(rest[at+1:], " ")
	}
	return name
}

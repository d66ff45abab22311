package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/store"
)

// keepToTree refuses a change outside the call's tree. top is the first part of file, as the host's file system may read it.
// It returns the name that the profile's patterns judge, which for a task's file is the one that it gets by a merge.
func (c *checker) keepToTree(file, top string, how pathUse) string {
	folder := c.task.Folder()
	inside, isOwn := strings.CutPrefix(file, folder+"/")
	switch {
	case folder == "":
		if globMatches(top, store.TasksFolder) {
			c.refuse("%s holds the folders of tasks, which change only in their own threads. You may read them.", store.TasksFolder)
		}
	case file == folder && how == remove, inside == ".git" && c.task.Branch != "":
		c.refuse("That would break this task's folder. A person ends the task with Merge or Discard.")
	case isOwn, file == folder:
		return path.Join(c.task.Project, strings.TrimPrefix(file[len(folder):], "/"))
	case !slices.Contains(instructions, file): // All trees share those, and a change asks.
		c.refuse("%s is outside this task's folder. Change files only in %s/%s and /tmp. You may read the rest.", file, workspace, folder)
	}
	return file
}

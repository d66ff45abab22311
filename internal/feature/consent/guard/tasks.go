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

// gitChanges reports whether a subcommand changes the files, the index or the branches of the repository that it runs in.
func gitChanges(verb string, a arguments) bool {
	hasOperand := func(words string) bool { return len(a.operands) > 0 && inList(words, a.operands[0]) }
	switch verb {
	case "add", "clean", "mv", "rm":
		return !a.has("-n --dry-run")
	case "apply":
		return !a.has("--check --stat --numstat --summary") || a.has("--apply")
	case "branch", "tag":
		return a.has("-d -D -m -M -f --delete --move --force") || len(a.operands) > 0 && len(a.options) == 0
	case "stash":
		return !hasOperand("list show")
	case "submodule", "sparse-checkout", "bisect":
		return len(a.operands) > 0 && !hasOperand("status summary foreach list log")
	}
	return inList("am checkout cherry-pick commit merge pull read-tree rebase reset restore revert switch update-index update-ref", verb)
}

// keepGitToTree refuses a change to a repository in another tree.
func (s *shell) keepGitToTree(global arguments) {
	var dirs []string
	for _, o := range global.options {
		if inList("--git-dir --work-tree", o.name) {
			dirs = append(dirs, resolve(s.dir, o.value))
		}
	}
	if !global.has("--git-dir") {
		dirs = append(dirs, s.dir)
	}
	for _, dir := range dirs {
		if dir = strings.TrimSuffix(dir, "/.git"); under(workspace, dir) && !under(home, dir) {
			top, _, _ := strings.Cut(strings.ToLower(relative(dir)), "/")
			s.keepToTree(relative(dir), top, write)
		}
	}
}

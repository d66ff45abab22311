package task

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/orchestrator"
)

// tellAgent comes with every message, so that it outlasts a compacted or a new session.
func tellAgent(_ context.Context, run *orchestrator.Run, prompt *orchestrator.Prompt) {
	task := run.Task
	if task.ID == 0 {
		return
	}
	note := fmt.Sprintf("This thread is a task with a folder of its own, %s. Write only there and in /tmp, whatever folder other instructions name. "+
		"You may read the rest of the workspace, where other tasks are at work. ", path.Join(wire.Workspace, task.Folder()))
	if task.Branch != "" {
		note += fmt.Sprintf("The folder is a git worktree of %s on the branch %s, which started from %s. Stay on that branch and commit your work to it. "+
			"Do not use git stash, which all worktrees share. ", task.Project, task.Branch, cmp.Or(task.Base, "its HEAD"))
	}
	if task.Repository != "" {
		note += "When a pull request is wanted, run `git push -u origin HEAD` and then open it. "
	}
	prompt.Notes = append(prompt.Notes, note+"A person ends the task, with Merge, which brings its work into your own files, or with Discard. Do neither yourself.")
}

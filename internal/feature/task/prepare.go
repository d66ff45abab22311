package task

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	prepareTimeout = 15 * time.Minute
	// exitNoRepository is what prepare.sh ends with if the project is no git repository.
	exitNoRepository = 3
)

//go:embed prepare.sh
var prepareScript string

var (
	errEnded = notice.New("This task has ended, and its folder is gone. Start another with %s.", notice.Command("task"))
	// plainBranch matches the names of branches that are safe to show, and to give to git.
	plainBranch = regexp.MustCompile(`^\w[\w./+@-]*$`)
)

func (s *Service) beforeTaskRun(ctx context.Context, run *orchestrator.Run) (store.Task, error) {
	if err := s.finishRemoval(ctx, run.Agent, run.Task); err != nil {
		return run.Task, err
	}
	if run.Task.State == store.TaskCleared {
		if err := s.checkLimit(ctx, run.Agent); err != nil {
			return run.Task, err
		}
	}
	return s.prepare(ctx, run.Agent, run.Task)
}

// prepare makes a task's folder unless it is whole, and returns the task as it then is. The caller holds the task's tree.
func (s *Service) prepare(ctx context.Context, agent store.Agent, task store.Task) (store.Task, error) {
	info, err := s.opts.Workspaces.Lstat(agent.Name, task.Folder())
	switch {
	case task.State == store.TaskEnded:
		return task, errEnded
	case task.State == store.TaskReady && err == nil && info.IsDir():
		return task, nil
	case task.State == store.TaskReady && !errors.Is(err, fs.ErrNotExist):
		return task, errors.Join(notice.New("The task's folder %s cannot be opened, or is no folder. Ask the operator to look at it.", notice.Code(task.Folder())), err)
	}
	if err := s.orch.CheckRoom(ctx, agent, 0); err != nil {
		return task, err
	}
	before := task
	if task, err = s.opts.Store.ChangeTask(ctx, task.ID, func(t *store.Task) { t.State = store.TaskPreparing }); err != nil {
		return before, err
	}
	made, err := s.makeFolder(ctx, agent, task)
	if err != nil {
		return task, err
	}
	task.Base = cmp.Or(task.Base, made.base)
	// A crash repeats the first post's key, which drops the repeat.
	key := agent.Key("task/" + task.Name + "/ready")
	if before.State != store.TaskPreparing {
		key += time.Now().Format(time.RFC3339Nano)
	}
	if err := s.orch.Announce(ctx, key, task.ThreadID, store.Content{Notice: made.describe(task, before.State)}); err != nil {
		return task, err
	}
	return s.opts.Store.ChangeTask(ctx, task.ID, func(t *store.Task) { t.State, t.Base = store.TaskReady, task.Base })
}

// A madeFolder is what prepare.sh reports.
type madeFolder struct {
	orchestrator.Cloned
	base      string
	unfetched bool
}

func (s *Service) makeFolder(ctx context.Context, agent store.Agent, task store.Task) (made madeFolder, err error) {
	if task.Branch == "" {
		return made, s.opts.Workspaces.MakeFolder(agent.Name, task.Folder())
	}
	if err := s.opts.Workspaces.MakeFolder(agent.Name, store.TasksFolder); err != nil {
		return made, err
	}
	output, err := s.orch.RunJob(ctx, agent, orchestrator.Job{
		Command: []string{"bash", "-c", orchestrator.FillScript + prepareScript, "prepare", task.Project, task.Folder(), task.Branch, task.Repository, task.Base},
		Fetch:   true, Timeout: prepareTimeout,
	})
	if err != nil {
		return made, explainPrepare(task, err)
	}
	made.Cloned = orchestrator.ReadCloned(output, func(kind, value string) {
		made.unfetched = made.unfetched || kind == "unfetched"
		if kind == "base" && len(value) <= 200 && plainBranch.MatchString(value) {
			made.base = value
		}
	})
	return made, nil
}

func explainPrepare(task store.Task, err error) error {
	job, failed := errors.AsType[*orchestrator.JobError](err)
	if !failed {
		return err
	}
	why := notice.Markdown("Git failed, and the log has its words.")
	switch {
	case job.TimedOut:
		why = notice.New("It took more than %d minutes.", int(prepareTimeout.Minutes()))
	case job.OutOfMemory:
		why = notice.Markdown("Git ran out of memory. Raise the memory limit of the agent's profile.")
	case job.Code == exitNoRepository:
		why = notice.New("%s is gone, or is no git repository. Ask the agent, in its channel, to clone it again.", notice.Code(task.Project))
	}
	return fmt.Errorf("%w: %w", notice.New("The task's worktree could not be made. %s The next message here tries again.", why), err)
}

func (m madeFolder) describe(task store.Task, was store.TaskState) notice.Notice {
	folder, branch, base := notice.Code(task.Folder()), notice.Code(task.Branch), notice.Code(cmp.Or(task.Base, "HEAD"))
	var lines []notice.Notice
	switch {
	case was == store.TaskReady:
		lines = append(lines, notice.New("⚠️ The task's folder %s was gone, and is made anew. Only what was committed is in it.", folder))
	case task.Branch == "":
		lines = append(lines, notice.New("Working in the empty folder %s, since this agent has no git repository.", folder))
	case was == store.TaskCleared:
		lines = append(lines, notice.New("Working in %s again, on the branch %s.", folder, branch))
	default:
		lines = append(lines, notice.New("Working in %s, on the branch %s from %s.", folder, branch, base))
	}
	if m.unfetched {
		lines = append(lines, notice.New("⚠️ %s could not be fetched, so this starts from the workspace's copy of it, which may be behind.", base))
	}
	if missing := m.Missing(); !missing.IsEmpty() {
		lines = append(lines, notice.New("⚠️ %s", missing))
	}
	return notice.Join("\n", lines...)
}

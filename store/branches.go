package store

import "context"

// A TaskBranch is what is known of a task's branch at a git host.
type TaskBranch struct {
	TaskID  int64 `bun:",pk"`
	AgentID int64
	// Repository is an address in lower case, without ".git".
	Repository string
	// FirstCommit is what the task pushed to make the branch its own. It is empty while the branch is not.
	FirstCommit string
	// MayOpen is set while the pull request that the first push allowed has not been asked for.
	MayOpen bool
	// PullRequest is the number of the task's pull request, or 0.
	PullRequest int64
}

// TaskBranch returns ErrNotFound before the task's first push or pull request.
func (s *Store) TaskBranch(ctx context.Context, taskID int64) (TaskBranch, error) {
	return one[TaskBranch](ctx, s.db, "SELECT * FROM task_branches WHERE task_id = ?", taskID)
}

// SetTaskBranch stores all of a branch but its PullRequest, which stays if the repository does.
func (s *Store) SetTaskBranch(ctx context.Context, branch TaskBranch) error {
	return s.exec(ctx, `INSERT INTO task_branches (task_id, agent_id, repository, first_commit, may_open)
		SELECT id, agent_id, ?1, ?2, ?3 FROM task_trees WHERE id = ?0
		ON CONFLICT (task_id) DO UPDATE SET first_commit = excluded.first_commit, may_open = excluded.may_open, repository = excluded.repository,
			pull_request = iif(repository = excluded.repository, pull_request, 0)`, branch.TaskID, branch.Repository, branch.FirstCommit, branch.MayOpen)
}

// TakePullRequestAllowance uses up MayOpen. It returns ErrNotFound if that was not set.
func (s *Store) TakePullRequestAllowance(ctx context.Context, taskID int64) error {
	return mustChange(ctx, s.db.NewUpdate().Model(&TaskBranch{TaskID: taskID}).Set("may_open = FALSE").WherePK().Where("may_open"), ErrNotFound)
}

// SetPullRequest stores the task's pull request, unless its branch is in another repository.
func (s *Store) SetPullRequest(ctx context.Context, taskID int64, repository string, number int64) error {
	return s.exec(ctx, `INSERT INTO task_branches (task_id, agent_id, repository, pull_request) SELECT id, agent_id, ?1, ?2 FROM task_trees WHERE id = ?0
		ON CONFLICT (task_id) DO UPDATE SET pull_request = excluded.pull_request, may_open = FALSE WHERE repository = excluded.repository`, taskID, repository, number)
}

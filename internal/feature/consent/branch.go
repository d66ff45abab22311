package consent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gitpush"
	"github.com/disclaw/disclaw/store"
)

const branchPrefix = "refs/heads/"

// taskBranch returns what is stored of the branch of a run's task, and its name. Both are zero
// unless the run is of a task that has not ended, and the task's branch belongs in this repository.
func (s *Service) taskBranch(ctx context.Context, run *orchestrator.Run, repository string) (branch store.TaskBranch, name string, err error) {
	task, err := s.store.TaskOf(ctx, run.Task.Tree())
	given := strings.TrimSuffix(strings.ToLower(task.Repository), ".git")
	if err != nil || task.Branch == "" || task.State == store.TaskEnded || given != "" && given != strings.ToLower(repository) {
		return branch, "", err
	}
	switch branch, err = s.store.TaskBranch(ctx, task.ID); {
	case errors.Is(err, store.ErrNotFound):
		return store.TaskBranch{TaskID: task.ID, Repository: repository}, task.Branch, nil
	case err != nil || branch.Repository != repository:
		return store.TaskBranch{}, "", err
	}
	return branch, task.Branch, nil
}

// checkPush has stricter rules in a task, and in a repository for which the agent has GitHub's API.
// Elsewhere an approval covers any branch.
func (s *Service) checkPush(ctx context.Context, run *orchestrator.Run, action orchestrator.Action) orchestrator.Verdict {
	onGitHub := s.hasGitHub != nil && s.hasGitHub(run.Agent, action.Name)
	if !onGitHub && run.Task.ID == 0 {
		return s.getConsent(ctx, run, pushRequest(action, s.orch.Secrets()))
	}
	stored, name, err := s.taskBranch(ctx, run, action.Name)
	if err != nil {
		return refuseUnanswered(run, err)
	}
	isReviewed := func(u gitpush.Update) bool { return !u.IsTag() && u.Effect != gitpush.Delete }
	isTasks := func(u gitpush.Update) bool { return name != "" && u.Ref == branchPrefix+name }
	reviews := make([]gitpush.Review, len(action.Updates))
	action.Updates = slices.Clone(action.Updates)
	for i, update := range action.Updates {
		since := ""
		if isTasks(update) {
			since = stored.FirstCommit
		}
		if isReviewed(update) {
			reviews[i] = action.Review(ctx, update, since)
		}
		if ahead := reviews[i].Ahead; ahead != nil {
			action.Updates[i].Added = *ahead
		}
	}
	r, branch := pushRequest(action, s.orch.Secrets()), stored
	for i, update := range action.Updates {
		need, review := &r.needs[i], reviews[i]
		if isReviewed(update) {
			warn(need, update, review)
		}
		switch {
		case !isTasks(update) || update.Ref == review.DefaultRef:
		case update.Effect == gitpush.Create && review.IsNew:
			branch.FirstCommit, branch.MayOpen = update.New, onGitHub && branch.PullRequest == 0
			need.Once, r.onceHint = true, "This also allows adding commits to this branch until the task ends."
			if branch.MayOpen {
				r.onceHint = "This also allows one pull request from this branch, comments on it, and adding commits until the task ends."
			}
		case update.Effect == gitpush.Delete:
			branch.FirstCommit, branch.MayOpen = "", false
		case review.Continues && !need.Once:
			*need = guard.Need{}
		case review.Continues && update.Effect != gitpush.FastForward:
			branch.FirstCommit = update.New // The earlier one may be erased.
		}
	}
	if r.needs = slices.DeleteFunc(r.needs, func(need guard.Need) bool { return need.Key == "" }); len(r.needs) == 0 {
		return orchestrator.Verdict{Reason: "it adds to the task's own branch"}
	}
	verdict := s.getConsent(ctx, run, r)
	if !verdict.Refused && branch != stored {
		if err := s.store.SetTaskBranch(ctx, branch); err != nil {
			return refuseUnanswered(run, err)
		}
	}
	return verdict
}

// warn adds to a need what the review shows. No approval covers what may reach the default branch or the workflows.
func warn(need *guard.Need, update gitpush.Update, review gitpush.Review) {
	if size := review.Size; size != nil {
		atLeast := ""
		if size.Partial {
			atLeast = "at least "
		}
		need.Description += fmt.Sprintf(" (%s%s, +%d −%d)", atLeast, notice.Counted(size.Files, "file"), size.Added, size.Removed)
	}
	var warnings string
	switch review.DefaultRef {
	case update.Ref:
		warnings = ". ⚠️ This is the **default branch**"
	case "":
		warnings = ". ⚠️ The host names no default branch, so this **may be the default branch**"
	}
	if !review.KeepsWorkflows {
		warnings += ". ⚠️ It **may change `.github/workflows/`**, which run with the repository's secrets"
	}
	need.Description, need.Once = need.Description+warnings, need.Once || warnings != ""
}

// noteOutcome stores the task's pull request once the host has made it, and takes back what a
// first push allowed if the host has rejected that.
func (s *Service) noteOutcome(ctx context.Context, run *orchestrator.Run, action orchestrator.Action, verdict orchestrator.Verdict) {
	if run.Task.ID == 0 || action.Kind != orchestrator.Push && action.Kind != orchestrator.GitHubWrite {
		return
	}
	branch, name, err := s.taskBranch(ctx, run, action.Name)
	isRejectedStart := func(u gitpush.Update) bool {
		return u.Rejected && u.Old == "" && u.Ref == branchPrefix+name && u.New == branch.FirstCommit
	}
	switch {
	case name == "":
	case opensFrom(action.GitHub, name) && action.GitHub.Number != 0 && !verdict.Refused:
		err = s.store.SetPullRequest(ctx, branch.TaskID, action.Name, action.GitHub.Number)
	case slices.ContainsFunc(action.Updates, isRejectedStart):
		err = s.store.SetTaskBranch(ctx, store.TaskBranch{TaskID: branch.TaskID, Repository: branch.Repository})
	}
	if err != nil {
		run.Log.Error("cannot store what became of the task's branch", "error", err)
	}
}

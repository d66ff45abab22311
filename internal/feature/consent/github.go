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
	"github.com/disclaw/disclaw/sandbox/ghapi"
	"github.com/disclaw/disclaw/store"
)

// SetGitHub says for which repositories an agent has GitHub's API. It comes before any run.
func (s *Service) SetGitHub(has func(agent store.Agent, repository string) bool) { s.hasGitHub = has }

// SetGhByRoute says which agents' gh can write only through the gateway. It comes before any run.
func (s *Service) SetGhByRoute(is func(store.Agent) bool) { s.ghByRoute = is }

// checkGitHubWrite asks about every write but those that the task's first push allowed.
func (s *Service) checkGitHubWrite(ctx context.Context, run *orchestrator.Run, action orchestrator.Action) orchestrator.Verdict {
	w := action.GitHub
	branch, name, err := s.taskBranch(ctx, run, action.Name)
	switch {
	case err != nil:
		return refuseUnanswered(run, err)
	case w.Operation == ghapi.Comment && w.Number != 0 && w.Number == branch.PullRequest:
		return orchestrator.Verdict{Reason: "it is the task's own pull request"}
	case opensFrom(w, name) && branch.MayOpen && branch.PullRequest == 0: // A push that was waiting may have stored MayOpen again.
		if err := s.store.TakePullRequestAllowance(ctx, branch.TaskID); err == nil {
			return orchestrator.Verdict{Reason: "allowed with the first push of the task's branch"}
		} else if !errors.Is(err, store.ErrNotFound) {
			return refuseUnanswered(run, err)
		}
	}
	return s.getConsent(ctx, run, s.writeRequest(action))
}

func opensFrom(w ghapi.Write, branch string) bool {
	return w.Operation == ghapi.Create && w.Subject == ghapi.PullRequest && branch != "" && w.Head == branch
}

// writeRequest shows all that would be written.
func (s *Service) writeRequest(action orchestrator.Action) request {
	const maxName = 100
	w := action.GitHub
	code := func(text string) string { return notice.Code(notice.Shorten(s.orch.Secrets().Mask(text), maxName)) }
	what := fmt.Sprintf("%s a new %s", w.Operation, w.Subject)
	if w.Number != 0 {
		what = w.String()
	}
	if w.SubjectTitle != "" {
		what += " (" + code(w.SubjectTitle) + ")"
	}
	if w.Head != "" {
		what += " from " + code(w.Head) + " into " + code(w.Base)
	}
	// A review may be the approval that an automatic merge waits for, and a new base redirects a merge that is waiting.
	once := slices.Contains([]ghapi.Operation{ghapi.Merge, ghapi.Review, ghapi.ChangeBase}, w.Operation)
	need := guard.Need{
		Key: fmt.Sprintf("github %s %s any %s", action.Name, w.Operation, w.Subject), Once: once,
		Description: "writing to " + notice.Code(action.Name) + ", to " + what,
	}
	if w.Operation == ghapi.Merge {
		need.Description = "⚠️ **merging** in " + notice.Code(action.Name) + ": " + what
	}
	// Only the last part may have several lines, so that none can pass for another.
	var lines []string
	for _, line := range slices.Concat(w.Details, []string{"title: " + w.Title}) {
		if line != "title: " {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
	}
	if w.Text != "" {
		lines = append(lines, "text:", w.Text)
	}
	return request{
		needs: []guard.Need{need}, subject: strings.Join(lines, "\n"),
		alwaysHint: fmt.Sprintf("“Always allow” lets this agent %s any %s in this repository, with any text.", w.Operation, w.Subject),
	}
}

package follow

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
)

const (
	pageSize, maxPages = 100, 30
	// Of a log, maxLog bytes are read, and its last logLines lines are kept.
	maxLog, logLines, maxLogLine = 64 << 20, 60, 300
)

// An item is a comment or a failed check. All of its text is untrusted.
type item struct {
	key string
	at  time.Time
	// author is empty for a check.
	author string
	// about is what a comment is on, or a check's name.
	about, text string
	// job is set if the check has a log.
	job int64
}

func (i item) isCheck() bool { return i.author == "" }

// pages collects a list. A full page may be the last no longer, though it is unchanged, so its Link is not relied on.
func pages[T any](list func(github.ListOptions) ([]T, *github.Response, error)) (all []T, err error) {
	for number := 1; number <= maxPages; number++ {
		page, response, err := list(github.ListOptions{Page: number, PerPage: pageSize})
		if all = append(all, page...); err != nil || response.NextPage == 0 && len(page) < pageSize {
			return all, err
		}
	}
	return all, fmt.Errorf("a list has %d entries or more", pageSize*maxPages)
}

// comments lists what anybody has written on a pull request, oldest first.
func (c *client) comments(ctx context.Context, number int) (items []item, err error) {
	add := func(kind string, id int64, at github.Timestamp, by *github.User, about, text string) {
		if by.GetLogin() != "" && strings.TrimSpace(text) != "" {
			items = append(items, item{key: fmt.Sprint(kind, "/", id), at: at.Time, author: by.GetLogin(), about: about, text: text})
		}
	}
	general, generalErr := pages(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return c.Issues.ListComments(ctx, c.owner, c.name, number, &github.IssueListCommentsOptions{ListOptions: page})
	})
	for _, comment := range general {
		add("comment", comment.GetID(), comment.GetCreatedAt(), comment.GetUser(), "comment", comment.GetBody())
	}
	onLines, linesErr := pages(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		return c.PullRequests.ListComments(ctx, c.owner, c.name, number, &github.PullRequestListCommentsOptions{ListOptions: page})
	})
	reviews, reviewsErr := pages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return c.PullRequests.ListReviews(ctx, c.owner, c.name, number, &page)
	})
	submitted := map[int64]github.Timestamp{}
	for _, review := range reviews {
		if review.GetState() == "PENDING" { // the token sees its owner's drafts
			continue
		}
		submitted[review.GetID()] = review.GetSubmittedAt()
		if review.GetState() != "DISMISSED" {
			about := "review, " + strings.ReplaceAll(strings.ToLower(review.GetState()), "_", " ")
			add("review", review.GetID(), review.GetSubmittedAt(), review.GetUser(), about, review.GetBody())
		}
	}
	for _, comment := range onLines {
		at, isSubmitted := submitted[comment.GetPullRequestReviewID()]
		if comment.GetPullRequestReviewID() == 0 {
			at = comment.GetCreatedAt()
		} else if !isSubmitted {
			continue
		}
		place := comment.GetPath()
		if line := cmp.Or(comment.GetLine(), comment.GetOriginalLine()); line != 0 {
			place += fmt.Sprint(":", line)
		}
		add("line", comment.GetID(), at, comment.GetUser(), fmt.Sprintf("comment %d on %s", comment.GetID(), place), comment.GetBody())
	}
	slices.SortStableFunc(items, func(a, b item) int { return a.at.Compare(b.at) })
	return items, errors.Join(generalErr, linesErr, reviewsErr)
}

// mayWrite asks for the permission, because a comment's author_association is the same for a reader.
func (c *client) mayWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := c.Repositories.GetPermissionLevel(ctx, c.owner, c.name, login)
	if statusOf(err) == http.StatusNotFound { // not a user, or one no longer
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}

func hasFailed(conclusion string) bool {
	return slices.Contains([]string{"failure", "timed_out", "startup_failure", "error"}, conclusion)
}

// failedChecks lists a commit's failed check runs and statuses.
func (c *client) failedChecks(ctx context.Context, commit string) (items []item, err error) {
	checks, err := pages(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
		list, response, err := c.Checks.ListCheckRunsForRef(ctx, c.owner, c.name, commit, &github.ListCheckRunsOptions{ListOptions: page})
		return cmp.Or(list, &github.ListCheckRunsResults{}).CheckRuns, response, err
	})
	if statusOf(err) == http.StatusForbidden { // a fine-grained token may read Actions, but not checks
		items, err = c.failedJobs(ctx, commit)
	}
	for _, check := range checks {
		if hasFailed(check.GetConclusion()) {
			failed := item{key: fmt.Sprint("check/", check.GetID()), at: check.GetCompletedAt().Time, about: check.GetName(), text: check.GetOutput().GetSummary()}
			if check.GetApp().GetSlug() == "github-actions" {
				failed.job = check.GetID()
			}
			items = append(items, failed)
		}
	}
	statuses, statusesErr := pages(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		combined, response, err := c.Repositories.GetCombinedStatus(ctx, c.owner, c.name, commit, &page)
		return cmp.Or(combined, &github.CombinedStatus{}).Statuses, response, err
	})
	for _, status := range statuses {
		if hasFailed(status.GetState()) {
			items = append(items, item{key: fmt.Sprint("status/", status.GetID()), at: status.GetCreatedAt().Time, about: status.GetContext(), text: status.GetDescription()})
		}
	}
	return items, errors.Join(err, statusesErr)
}

func (c *client) failedJobs(ctx context.Context, commit string) (items []item, err error) {
	runs, err := pages(func(page github.ListOptions) ([]*github.WorkflowRun, *github.Response, error) {
		list, response, err := c.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.name, &github.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: page})
		return cmp.Or(list, &github.WorkflowRuns{}).WorkflowRuns, response, err
	})
	for _, run := range runs {
		if !hasFailed(run.GetConclusion()) {
			continue
		}
		jobs, failure := pages(func(page github.ListOptions) ([]*github.WorkflowJob, *github.Response, error) {
			list, response, err := c.Actions.ListWorkflowJobs(ctx, c.owner, c.name, run.GetID(), &github.ListWorkflowJobsOptions{ListOptions: page})
			return cmp.Or(list, &github.Jobs{}).Jobs, response, err
		})
		err = errors.Join(err, failure)
		for _, job := range jobs {
			if hasFailed(job.GetConclusion()) {
				items = append(items, item{key: fmt.Sprint("check/", job.GetID()), at: job.GetCompletedAt().Time, about: job.GetName(), job: job.GetID()})
			}
		}
	}
	return items, err
}

// logNoise matches the time at the start of a line, and colours.
var logNoise = regexp.MustCompile(`^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*[a-zA-Z]`)

// logEnd returns a job's log up to its last error, after which there is only cleaning up.
func (c *client) logEnd(ctx context.Context, job int64, mask func(string) string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	address, _, err := c.Actions.GetWorkflowJobLogs(ctx, c.owner, c.name, job, 1)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", orchestrator.Problem("GitHub gave no address for the log.")
	}
	response, err := c.plain.Do(request)
	if err != nil {
		return "", errors.Unwrap(err) // without the address, which is signed
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the log's host answered %d", response.StatusCode)
	}
	var last, toError []string
	reader := bufio.NewReader(http.MaxBytesReader(nil, response.Body, maxLog))
	for continued := false; ; {
		line, isPrefix, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
		if !continued {
			last = append(last[max(0, len(last)-logLines+1):], string(line))
			if strings.Contains(last[len(last)-1], "##[error]") {
				toError = last
			}
		}
		continued = isPrefix
	}
	if toError != nil {
		last = toError
	}
	for i, line := range last {
		last[i] = notice.Shorten(mask(logNoise.ReplaceAllString(line, "")), maxLogLine)
	}
	return strings.Join(last, "\n"), nil
}

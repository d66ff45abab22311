package simgithub

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A Run is a run of a workflow, with one job.
type Run struct {
	ID         int64     `json:"id"`
	Name       string    `json:"name"`
	WorkflowID int64     `json:"workflow_id"`
	Event      string    `json:"event"`
	HeadBranch string    `json:"head_branch"`
	HeadSHA    string    `json:"head_sha"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion,omitempty"`
	Attempt    int       `json:"run_attempt"`
	HTMLURL    string    `json:"html_url"`
	JobsURL    string    `json:"jobs_url"`
	CreatedAt  time.Time `json:"created_at"`
	UpdatedAt  time.Time `json:"updated_at"`

	Job Check `json:"-"`
}

// A Check is a check run. One of GitHub Actions is also a job, under the same id.
type Check struct {
	ID         int64  `json:"id"`
	RunID      int64  `json:"run_id,omitempty"`
	Name       string `json:"name"`
	HeadSHA    string `json:"head_sha"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion,omitempty"`
	HTMLURL    string `json:"html_url"`
	App        struct {
		Slug string `json:"slug"`
	} `json:"app"`
	Output struct {
		Summary string `json:"summary,omitempty"`
	} `json:"output"`
	Steps []Step `json:"steps,omitempty"`

	log string
}

// A Status is a commit status, which older services set in place of a check.
type Status struct {
	ID          int64  `json:"id"`
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`

	sha string
}

const actions = "github-actions"

// RunJob adds a job of GitHub Actions on a branch's newest commit. Without a conclusion, it is still in
// progress. It hides an earlier check of that name from the list of checks.
func (r *Repository) RunJob(branch, name, conclusion, log string) Run {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	run := r.addRun(branch, actions, name, conclusion)
	for line := range strings.Lines(log) {
		run.Job.log += now().Format("2006-01-02T15:04:05.0000000Z ") + line
	}
	return *run
}

// AddCheck is RunJob for another app's check, which has a summary and no log.
func (r *Repository) AddCheck(branch, name, conclusion, summary string) {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	r.addRun(branch, "other-app", name, conclusion).Job.Output.Summary = summary
}

func (r *Repository) addRun(branch, app, name, conclusion string) *Run {
	run := &Run{
		ID: r.s.nextID(), Name: "CI", WorkflowID: 1, Event: "pull_request", HeadBranch: branch, HeadSHA: r.tip(branch),
		Status: "completed", Conclusion: conclusion, Attempt: 1, CreatedAt: now(), UpdatedAt: now(),
	}
	if conclusion == "" {
		run.Status = "in_progress"
	}
	run.HTMLURL, run.JobsURL = fmt.Sprint(r.HTMLURL, "/actions/runs/", run.ID), fmt.Sprint(r.s.API, "/repos/", r.FullName, "/actions/runs/", run.ID, "/jobs")
	run.Job = Check{ID: r.s.nextID(), RunID: run.ID, Name: name, HeadSHA: run.HeadSHA, Status: run.Status, Conclusion: conclusion}
	run.Job.HTMLURL, run.Job.App.Slug = fmt.Sprint(run.HTMLURL, "/job/", run.Job.ID), app
	run.Job.Steps = []Step{{1, stepName, run.Status, conclusion}}
	r.runs = slices.Insert(r.runs, 0, run)
	return run
}

// SetStatus sets a status of a branch's newest commit to error, failure, pending or success.
func (r *Repository) SetStatus(branch, context, state, description string) {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	sha := r.tip(branch)
	r.statuses = slices.DeleteFunc(r.statuses, func(s Status) bool { return s.sha == sha && s.Context == context })
	r.statuses = append(r.statuses, Status{r.s.nextID(), context, state, description, sha})
}

// checks lists a commit's newest check of each name.
func (r *Repository) checks(sha string) (latest []Check) {
	for _, run := range r.runs {
		if run.HeadSHA == sha && !slices.ContainsFunc(latest, func(c Check) bool { return c.Name == run.Job.Name }) {
			latest = append(latest, run.Job)
		}
	}
	return latest
}

// commit returns the id of the commit that the path names.
func (c call) commit() string {
	if ref := c.PathValue("ref"); len(ref) == 40 {
		return ref
	}
	return c.repo.resolve(c.PathValue("ref"))
}

func (s *Server) handleChecks() {
	s.handle("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", func(c call) answer {
		return paged(c, c.repo.checks(c.commit()), func(total int, page []Check) any {
			return struct {
				Total  int     `json:"total_count"`
				Checks []Check `json:"check_runs"`
			}{total, page}
		})
	})
	s.handle("GET /repos/{owner}/{repo}/commits/{ref}/status", func(c call) answer {
		sha := c.commit()
		statuses := slices.DeleteFunc(slices.Clone(c.repo.statuses), func(s Status) bool { return s.sha != sha })
		has := func(state string) bool {
			return slices.ContainsFunc(statuses, func(s Status) bool { return s.State == state })
		}
		state := "success"
		if has("error") || has("failure") {
			state = "failure"
		} else if has("pending") || len(statuses) == 0 {
			state = "pending"
		}
		return paged(c, statuses, func(total int, page []Status) any {
			return struct {
				State    string   `json:"state"`
				Total    int      `json:"total_count"`
				Statuses []Status `json:"statuses"`
			}{state, total, page}
		})
	})
	s.handle("GET /repos/{owner}/{repo}/actions/runs", func(c call) answer {
		differs := func(filter, value string) bool {
			return c.URL.Query().Has(filter) && c.URL.Query().Get(filter) != value
		}
		return paged(c, slices.DeleteFunc(slices.Clone(c.repo.runs), func(run *Run) bool {
			return run.Job.App.Slug != actions || differs("branch", run.HeadBranch) || differs("head_sha", run.HeadSHA)
		}), func(total int, page []*Run) any {
			return struct {
				Total int    `json:"total_count"`
				Runs  []*Run `json:"workflow_runs"`
			}{total, page}
		})
	})
	s.handleRun("GET /repos/{owner}/{repo}/actions/runs/{run}", func(_ call, run *Run) answer { return ok(run) })
	s.handleRun("GET /repos/{owner}/{repo}/actions/runs/{run}/jobs", func(c call, run *Run) answer {
		return paged(c, []Check{run.Job}, func(total int, page []Check) any {
			return struct {
				Total int     `json:"total_count"`
				Jobs  []Check `json:"jobs"`
			}{total, page}
		})
	})
	s.handleRun("GET /repos/{owner}/{repo}/actions/jobs/{job}", func(_ call, run *Run) answer { return ok(run.Job) })
	s.handleRun("GET /repos/{owner}/{repo}/actions/jobs/{job}/logs", func(_ call, run *Run) answer {
		if run.Status != "completed" {
			return notFound()
		}
		return s.download(run.Job.log)
	})
}

// handleRun is handle for a path that names a run or a job.
func (s *Server) handleRun(pattern string, handler func(call, *Run) answer) {
	s.handle(pattern, func(c call) answer {
		for _, run := range c.repo.runs {
			if run.Job.App.Slug == actions && (fmt.Sprint(run.ID) == c.PathValue("run") || fmt.Sprint(run.Job.ID) == c.PathValue("job")) {
				return handler(c, run)
			}
		}
		return notFound()
	})
}

// download redirects to a signed address on another host.
func (s *Server) download(content string) answer {
	signature := rand.Text()
	s.downloads[signature] = content
	return answer{status: http.StatusFound, header: http.Header{"Location": {s.Storage + "/logs?sig=" + signature}}}
}

func (s *Server) serveStorage(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Error("a token was sent to the host that stores logs")
	}
	s.mu.Lock()
	content, known := s.downloads[r.URL.Query().Get("sig")]
	s.mu.Unlock()
	if !known {
		http.Error(w, "AuthenticationFailed", http.StatusForbidden)
		return
	}
	_, _ = io.WriteString(w, content) // the client may have left
}

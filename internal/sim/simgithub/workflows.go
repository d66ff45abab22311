package simgithub

import (
	"archive/zip"
	"io"
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
)

type workflow struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	Path  string `json:"path"`
	State string `json:"state"`
}

// handleWorkflows serves what only `gh run` asks for.
func (s *Server) handleWorkflows() {
	ci := workflow{1, "CI", ".github/workflows/ci.yml", "active"}
	s.handle("GET /repos/{owner}/{repo}/actions/workflows/1", func(call) answer { return ok(ci) })
	s.handle("GET /repos/{owner}/{repo}/actions/workflows", func(c call) answer {
		return paged(c, []workflow{ci}, func(total int, page []workflow) any { return object{"total_count": total, "workflows": page} })
	})
	s.handleRun("GET /repos/{owner}/{repo}/check-runs/{job}/annotations", func(call, *Run) answer { return ok([]object{}) })
	s.handleRun("GET /repos/{owner}/{repo}/actions/runs/{run}/artifacts", func(call, *Run) answer {
		return ok(object{"total_count": 0, "artifacts": []object{}})
	})
	s.handleRun("GET /repos/{owner}/{repo}/actions/runs/{run}/logs", func(_ call, run *Run) answer {
		var packed strings.Builder
		archive := zip.NewWriter(&packed)
		file, err := archive.Create(run.Job.Name + "/1_" + stepName + ".txt")
		if assert.NoError(s.t, err) {
			_, _ = io.WriteString(file, run.Job.log) // Close reports it.
		}
		assert.NoError(s.t, archive.Close())
		return s.download(packed.String())
	})
	s.handleRun("POST /repos/{owner}/{repo}/actions/runs/{run}/rerun", func(_ call, run *Run) answer {
		if run.Status != "completed" {
			return refuse(http.StatusForbidden, "This workflow is already running")
		}
		run.Status, run.Conclusion, run.Attempt = "queued", "", run.Attempt+1
		return created(object{})
	})
}

// stepName is that of a job's only step.
const stepName = "Run"

// A Step is part of a job.
type Step struct {
	Number     int    `json:"number"`
	Name       string `json:"name"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion,omitempty"`
}

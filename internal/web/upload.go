package web

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"time"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/web/api"
)

// readNewAgent reads a JSON body, or a form of that JSON and a project, which is left to be streamed.
func readNewAgent(r request) (agent api.NewAgent, project *agents.Project, err error) {
	kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // anything else is taken for JSON
	if kind != "multipart/form-data" {
		if agent, err = readJSON[api.NewAgent](r); err == nil && agent.Project != nil {
			err = badForm(errors.New("the body is not a form"))
		}
		return agent, nil, err
	}
	if !isOperator(r.person()) { // The chat gives an admin no such way to fill a workspace.
		return agent, nil, apiError(http.StatusForbidden, "Only the operator can upload a project. Give a `repository`, or run `disclaw agent new --from`.")
	}
	form := multipart.NewReader(idleTimeoutReader{r.Body, http.NewResponseController(r.writer)}, parameters["boundary"])
	part, err := nextPart(form, api.AgentPart)
	if err != nil {
		return agent, nil, err
	}
	data, err := io.ReadAll(io.LimitReader(part, maxBodyBytes))
	if err == nil {
		err = decodeStrict(data, &agent)
	}
	if err != nil {
		return agent, nil, badForm(err)
	}
	if part, err = nextPart(form, api.ProjectPart); err != nil {
		return agent, nil, err
	}
	project = &agents.Project{Archive: part}
	if agent.Project != nil {
		project.Name, project.Bytes = agent.Project.Name, agent.Project.Bytes
	}
	return agent, project, nil
}

func nextPart(form *multipart.Reader, name string) (*multipart.Part, error) {
	part, err := form.NextRawPart()
	if err != nil || part.FormName() != name {
		return nil, badForm(fmt.Errorf("the part `%s` is not in its place", name))
	}
	return part, nil
}

func badForm(cause error) error {
	return apiError(http.StatusBadRequest,
		"A project comes as multipart/form-data, with the JSON in `agent` and then a tar archive in `project`, but %.200s. See docs/api.md.", cause)
}

// An idleTimeoutReader reads a body of any length, as long as it does not stall.
type idleTimeoutReader struct {
	body       io.Reader
	connection *http.ResponseController
}

func (r idleTimeoutReader) Read(data []byte) (int, error) {
	_ = r.connection.SetReadDeadline(time.Now().Add(ioTimeout)) // not every writer has a connection
	return r.body.Read(data)
}

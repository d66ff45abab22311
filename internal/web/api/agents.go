package api

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// An AgentState says in one word what an agent is doing.
type AgentState string

// The states of an agent.
const (
	Idle    AgentState = "idle"
	Working AgentState = "working"
	// Asking is a run that waits for a person's answer.
	Asking AgentState = "asking"
	// Waiting is an agent with messages of which none may run yet.
	Waiting AgentState = "waiting"
)

// An Agent is an agent with its current state.
type Agent struct {
	Name    string `json:"name"`
	Role    string `json:"role"`
	Profile string `json:"profile"`
	// Model is the agent's own or else its profile's, and empty where the CLI chooses.
	Model      string `json:"model"`
	Repository string `json:"repository,omitempty"`
	// Repositories are all that it was given, Repository among them.
	Repositories []string `json:"repositories,omitempty"`
	// Project is the subfolder of the workspace that holds its project, unless Repository names that.
	Project string `json:"project,omitempty"`
	// Packages are the Debian packages that it has beyond its profile's.
	Packages []string `json:"packages,omitempty"`
	// ChannelID is empty for an agent without a channel. ChannelPending says that one is yet to be made.
	ChannelID      string `json:"channel_id"`
	ChannelPending bool   `json:"channel_pending"`
	Private        bool   `json:"private"`

	State AgentState `json:"state"`
	// Tasks names its open tasks, and RunningCount counts its messages at work, in tasks or not.
	Tasks        []string `json:"tasks,omitempty"`
	RunningCount int      `json:"running_count"`
	// Running is the id of the message that has been at work longest, Doing says what the agent does for it, and Since when that run began.
	Running int64     `json:"running,omitempty"`
	Doing   string    `json:"doing,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Queued counts the messages that wait, and WaitingFor says why the first of them does.
	Queued     int    `json:"queued"`
	WaitingFor string `json:"waiting_for,omitempty"`
	// OverBudget explains a budget that is used up, so that no new run may start.
	OverBudget string `json:"over_budget,omitempty"`

	CreatedAt time.Time `json:"created_at"`
	LastUsed  time.Time `json:"last_used,omitzero"`
	Today     Spend     `json:"today"`
}

// Agents is the list of all agents, the one used last first.
type Agents struct {
	Agents []Agent `json:"agents"`
	// Today is what all agents have spent today, deleted ones included.
	Today Spend `json:"today"`
}

// Spend is what runs used. Tokens counts every kind, and USD is at list prices.
type Spend struct {
	Runs   int     `json:"runs"`
	Tokens int64   `json:"tokens"`
	USD    float64 `json:"usd"`
}

// A NewAgent describes an agent to make. Every field may be empty.
type NewAgent struct {
	Name       string   `json:"name,omitempty"`
	Profile    string   `json:"profile,omitempty"`
	Role       string   `json:"role,omitempty"`
	Repository string   `json:"repository,omitempty"`
	Private    bool     `json:"private,omitempty"`
	Project    *Project `json:"project,omitempty"`
}

// A Project describes the folder whose archive follows a NewAgent.
type Project struct {
	Name string `json:"name"`
	// Bytes lets one that is too large be refused before it is sent.
	Bytes int64 `json:"bytes"`
}

// The parts of a request that brings a project, in their order.
const AgentPart, ProjectPart = "agent", "project"

// A RepositoryChange gives an agent a repository, or takes one away.
type RepositoryChange struct {
	Address string `json:"address"`
	Remove  bool   `json:"remove,omitempty"`
}

// A RepositoryReport says what a RepositoryChange did.
type RepositoryReport struct {
	Report string `json:"report"`
}

// A Deletion is the result of deleting an agent.
type Deletion struct {
	Name string `json:"name"`
	// Channel is none, deleted, pending (until Discord is reachable) or refused (by Discord).
	Channel string `json:"channel"`
}

// LocalWork is the work that exists only in an agent's workspace.
type LocalWork struct {
	Lists []WorkList `json:"lists"`
	// Unchecked says why there may be more.
	Unchecked string `json:"unchecked,omitempty"`
}

// A WorkList names the first of Count items of one kind.
type WorkList struct {
	Kind  string   `json:"kind"`
	Label string   `json:"label"`
	Names []string `json:"names"`
	Count int      `json:"count"`
}

// Agents lists the agents.
func (c *Client) Agents(ctx context.Context) (Agents, error) {
	return call[Agents](ctx, c, http.MethodGet, "/api/v1/agents", nil)
}

// NewAgent makes an agent. If the request has a Project, pack writes its contents as tar.
func (c *Client) NewAgent(ctx context.Context, request NewAgent, pack func(io.Writer) error) (agent Agent, err error) {
	if request.Project == nil {
		return call[Agent](ctx, c, http.MethodPost, "/api/v1/agents", request)
	}
	body, sink := io.Pipe()
	form, packed := multipart.NewWriter(sink), make(chan error)
	go func() {
		err := writeForm(form, request, pack)
		sink.CloseWithError(err)
		packed <- err
	}()
	err = c.send(ctx, http.MethodPost, "/api/v1/agents", form.FormDataContentType(), body, &agent)
	body.Close()
	// A closed pipe only means that the server has stopped reading, and it has said why.
	if failure := <-packed; failure != nil && !errors.Is(failure, io.ErrClosedPipe) {
		return agent, failure
	}
	return agent, err
}

// writeForm closes the form only on success, so that the server can tell a whole upload from a broken one.
func writeForm(form *multipart.Writer, request NewAgent, pack func(io.Writer) error) error {
	part, err := form.CreateFormField(AgentPart)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(part).Encode(request); err != nil {
		return err
	}
	if part, err = form.CreateFormField(ProjectPart); err != nil {
		return err
	}
	archive := bufio.NewWriterSize(part, 64<<10)
	if err := pack(archive); err != nil {
		return err
	}
	if err := archive.Flush(); err != nil {
		return err
	}
	return form.Close()
}

// ChangeRepositories returns once the clone, if any, has ended.
func (c *Client) ChangeRepositories(ctx context.Context, name string, change RepositoryChange) (RepositoryReport, error) {
	return call[RepositoryReport](ctx, c, http.MethodPost, agentPath(name)+"/repositories", change)
}

// LocalWork finds what deleting an agent would destroy for good.
func (c *Client) LocalWork(ctx context.Context, name string) (LocalWork, error) {
	return call[LocalWork](ctx, c, http.MethodGet, agentPath(name)+"/local-work", nil)
}

// DeleteAgent removes an agent with all that it had.
func (c *Client) DeleteAgent(ctx context.Context, name string) (Deletion, error) {
	return call[Deletion](ctx, c, http.MethodDelete, agentPath(name), nil)
}

// agentPath escapes dots too, or ".." would name another route.
func agentPath(name string) string {
	return "/api/v1/agents/" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
}

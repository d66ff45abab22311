// Package dockertools lets agents look at, and restart, the containers that the operator has named.
// The tools run outside the sandbox, so the Docker socket never enters one.
package dockertools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/docker"
	"github.com/disclaw/disclaw/store"
)

const (
	defaultLines = 100
	maxLines     = 1000

	noInput   = `{"type": "object", "properties": {}}`
	nameInput = `{"type": "object", "required": ["container"], "properties": {
		"container": {"type": "string", "description": "A name from docker_list."}}}`
	logsInput = `{"type": "object", "required": ["container"], "properties": {
		"container": {"type": "string", "description": "A name from docker_list."},
		"lines": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 100}}}`
)

// errNoneListed is for a turn that began while some were.
const errNoneListed = orchestrator.Problem("The operator has removed all containers from docker_containers in disclaw.yaml.")

// Options configure the tools.
type Options struct {
	Sandbox *docker.Runtime
	// Containers returns the exact names that the tools may see.
	Containers func() []string
	// Confirm returns nil once a person has agreed. key identifies the approval, and description says what it covers.
	Confirm func(ctx context.Context, run *orchestrator.Run, key, description string) error
}

type request struct {
	Container string `json:"container"`
	Lines     int    `json:"lines"`
}

// Tools returns the tools for profiles that ask for Docker. They are offered while a container is named.
func Tools(o Options) []orchestrator.Tool {
	return []orchestrator.Tool{
		o.tool("docker_list", "List the Docker containers that you may see, with their state.", noInput, o.list),
		o.tool("docker_logs", "Read the last lines of a container's log, 32 KiB at most.", logsInput, o.forListedContainer(o.logs)),
		o.tool("docker_inspect", "Show a container's image, state, health, restarts, ports and mount points.", nameInput, o.forListedContainer(o.inspect)),
		o.tool("docker_restart", "Restart a container. A person is asked first.", nameInput, o.forListedContainer(o.restart)),
	}
}

type call = func(context.Context, *orchestrator.Run, json.RawMessage) (string, error)

func (o Options) tool(name, description, schema string, do call) orchestrator.Tool {
	return orchestrator.Tool{
		ToolSpec:  orchestrator.ToolSpec{Name: name, Description: description, Schema: json.RawMessage(schema)},
		ReadsOnly: slices.Contains([]string{"docker_list", "docker_logs", "docker_inspect"}, name),
		Offered:   func(_ store.Agent, profile *profiles.Profile) bool { return profile.Docker && len(o.Containers()) > 0 },
		Call: func(ctx context.Context, run *orchestrator.Run, input json.RawMessage) (string, error) {
			result, err := do(ctx, run, input)
			return result, explain(err)
		},
	}
}

// explain passes on those of the sandbox's errors whose own text is fit for the model.
func explain(err error) error {
	for _, known := range []error{docker.ErrNoNeighbour, docker.ErrOwnContainer, docker.ErrNoLogs, docker.ErrNoAccess, docker.ErrUnreachable} {
		if errors.Is(err, known) {
			return notice.New("That did not work: %s.", known)
		}
	}
	return err
}

// forListedContainer lets a request through only if it is about a container on the operator's list.
func (o Options) forListedContainer(do func(context.Context, *orchestrator.Run, request) (string, error)) call {
	return func(ctx context.Context, run *orchestrator.Run, input json.RawMessage) (string, error) {
		var r request
		if json.Unmarshal(input, &r) != nil {
			return "", orchestrator.Problem("The input does not fit the tool's schema.")
		}
		if err := o.checkListed(r.Container); err != nil {
			return "", err
		}
		return do(ctx, run, r)
	}
}

func (o Options) checkListed(name string) error {
	switch names := o.Containers(); {
	case len(names) == 0:
		return errNoneListed
	case !slices.Contains(names, name):
		return notice.New("Give container as one of these exact names: %s. The operator can add others under docker_containers in disclaw.yaml.",
			strings.Join(names, ", "))
	}
	return nil
}

func (o Options) list(ctx context.Context, _ *orchestrator.Run, _ json.RawMessage) (string, error) {
	names := o.Containers()
	if len(names) == 0 {
		return "", errNoneListed
	}
	lines := make([]string, len(names))
	for i, name := range names {
		switch found, err := o.Sandbox.InspectNeighbour(ctx, name); {
		case errors.Is(err, docker.ErrNoNeighbour):
			lines[i] = name + ": not found"
		case errors.Is(err, docker.ErrOwnContainer):
			lines[i] = name + ": out of reach, as part of DisClaw"
		case err != nil:
			return "", err
		default:
			lines[i] = fmt.Sprintf("%s: %s (%s)", name, strings.TrimSpace(found.State+" "+found.Health), found.Image)
		}
	}
	return strings.Join(lines, "\n"), nil
}

func (o Options) logs(ctx context.Context, _ *orchestrator.Run, r request) (string, error) {
	if r.Lines < 0 || r.Lines > maxLines {
		return "", notice.New("Ask for 1 to %d lines.", maxLines)
	}
	logs, err := o.Sandbox.NeighbourLogs(ctx, r.Container, cmp.Or(r.Lines, defaultLines))
	if err != nil {
		return "", err
	}
	return cmp.Or(logs, "The log is empty."), nil
}

func (o Options) inspect(ctx context.Context, _ *orchestrator.Run, r request) (string, error) {
	found, err := o.Sandbox.InspectNeighbour(ctx, r.Container)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(found)
	return string(text), err
}

func (o Options) restart(ctx context.Context, run *orchestrator.Run, r request) (string, error) {
	// Nobody should be asked about a restart that cannot happen.
	if _, err := o.Sandbox.InspectNeighbour(ctx, r.Container); err != nil {
		return "", err
	}
	if err := o.Confirm(ctx, run, "docker-restart:"+r.Container, "restarting the container "+r.Container); err != nil {
		return "", err
	}
	// The settings may have changed while the question was open.
	if err := o.checkListed(r.Container); err != nil {
		return "", err
	}
	if err := o.Sandbox.RestartNeighbour(ctx, r.Container); err != nil {
		return "", err
	}
	return "Restarted " + r.Container + ".", nil
}

package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

const maxJobOutput = 16 << 20

// RunJob implements orchestrator.Engine.
func (e *Engine) RunJob(ctx context.Context, plan orchestrator.Plan, job orchestrator.Job) ([]byte, error) {
	recipe := plan.Profile.Image.Recipe()
	if recipe.Base != "dev" {
		recipe = images.Recipe{Base: "dev"} // Only that has git.
	}
	image, err := e.options.Images.Image(ctx, recipe, nil)
	if err != nil {
		return nil, explain(err)
	}
	// The agent's HOME could hold settings that make git do more than the job asks.
	environment := []string{"PATH=" + wire.SystemPath, "HOME=/tmp"}
	for name, value := range gitVariables {
		environment = append(environment, name+"="+value)
	}
	spec := sandbox.Spec{
		Agent: plan.Agent, Image: image, Env: environment,
		Seccomp: "standard", Shell: true, Limits: sandbox.Limits(plan.Profile.Limits),
	}
	var routes []gateway.Route
	if job.Fetch {
		routes = routesTo(plan.Repository, e.routes(plan))
		gate := openGateway(gateway.Policy{Egress: e.options.Egress, Mode: "none", Routes: routes}, e.options.Log.With("agent", plan.Agent))
		defer gate.Close()
		spec.Gateway = gate
	}
	spec.Command = withGit(plan, routes, job.Command)

	limited, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	container, err := e.options.Runtime.Start(limited, spec)
	if err != nil {
		return nil, explain(err)
	}
	output, exit, err := communicate(limited, container, job.Input)
	switch {
	case exit.Code == 0 && err == nil:
		return output, nil
	case errors.Is(err, sandbox.ErrUnavailable):
		return nil, explain(err)
	}
	failure := &orchestrator.JobError{Code: exit.Code, Stderr: exit.Stderr, OutOfMemory: exit.OutOfMemory, TimedOut: limited.Err() != nil && ctx.Err() == nil}
	return nil, errors.Join(failure, err, context.Cause(ctx))
}

// communicate feeds a container its input and collects its output. It returns once the container has stopped.
func communicate(ctx context.Context, container *sandbox.Container, input []byte) (output []byte, exit sandbox.Exit, err error) {
	defer context.AfterFunc(ctx, func() { _ = container.Close() })() // The last Close reports the error.
	var streams sync.WaitGroup
	streams.Go(func() {
		_, _ = container.Stdin().Write(input) // A command that misses its input fails by itself.
		_ = container.Stdin().Close()
	})
	streams.Go(func() {
		if output, _ = io.ReadAll(io.LimitReader(container.Stdout(), maxJobOutput+1)); len(output) > maxJobOutput {
			err = fmt.Errorf("the job wrote more than %d MB", maxJobOutput>>20)
			_ = container.Close()
		}
	})
	exit = container.Wait()
	streams.Wait()
	return output, exit, errors.Join(err, exit.Err, container.Close())
}

// openGateway is for a box that has no model, and nobody to ask.
func openGateway(policy gateway.Policy, log *slog.Logger) *gateway.Gateway {
	gate := gateway.New(policy)
	gate.Open(gateway.Run{
		Ask: func(context.Context, gateway.Action) (bool, string) { return false, "This box only fetches." },
		Judged: func(action gateway.Action, allowed bool, reason string) {
			if !allowed {
				log.Warn("the gateway refused a job's request", "target", claude.OneLine(action.Target, 200), "reason", reason)
			}
		},
	})
	return gate
}

const (
	cloneTimeout = 15 * time.Minute

	errCloneSlow   = orchestrator.Problem("The repository was not cloned within 15 minutes. Try again, or use a smaller one.")
	errCloneMemory = orchestrator.Problem("Git ran out of memory. Raise the memory limit of the agent's profile.")
	errCloneFailed = orchestrator.Problem("Git could not clone the repository. The log has the cause.")
)

// cloneScript gives the clone its name only once it is whole.
const cloneScript = `set -e
if [ -e "./$2/.git" ]; then exit 0; fi
git clone --quiet -- "$1" "$3" >&2
mv -T "$3" "./$2"`

// cloneFailures recognize a cause by what the script said. The first match counts.
var cloneFailures = []struct {
	said    *regexp.Regexp
	problem orchestrator.Problem
}{
	{regexp.MustCompile(`No space left|quota exceeded`), "The disk is full. Make room for the repository and try again."},
	{regexp.MustCompile(`(?m)^mv: `), "The workspace already has something else under the repository's name. Move it away and try again."},
	{regexp.MustCompile(`' not found|error: 404`), "The repository was not found. Check its address, and that the route's token may read it."},
	{regexp.MustCompile(`has no token|secret is empty`), "The repository is private or does not exist, and DisClaw has no token for its host. Check the address, or set up a route in disclaw.yaml with its secret in .env."},
	{regexp.MustCompile(`private network`), "The git host is on a private network. Set up a route for it in disclaw.yaml."},
	{regexp.MustCompile(`does not follow the redirect`), "The git host answered with a redirect. Use the final address: the repository may have moved, or need .git at its end."},
	{regexp.MustCompile(`error: 403`), "The git host rejected the token. Renew the route's secret in .env, and check that it may read this repository."},
	{regexp.MustCompile(`Could not resolve`), "No route leads to this repository. Add one for its host to disclaw.yaml."},
	{regexp.MustCompile(`error: 5\d\d|early EOF|RPC failed`), "The git host could not be reached. Check the address and try again."},
}

// Clone implements orchestrator.Engine.
func (e *Engine) Clone(ctx context.Context, plan orchestrator.Plan) error {
	_, err := e.RunJob(ctx, plan, orchestrator.Job{
		Command: []string{"sh", "-c", cloneScript, "clone", plan.Repository, profiles.RepositoryFolder(plan.Repository), orchestrator.CloneDraft},
		Fetch:   true, Timeout: cloneTimeout,
	})
	job, failed := errors.AsType[*orchestrator.JobError](err)
	switch {
	case !failed || ctx.Err() != nil:
		return err
	case job.TimedOut:
		return fmt.Errorf("%w: %w", errCloneSlow, err)
	case job.OutOfMemory:
		return fmt.Errorf("%w: %w", errCloneMemory, err)
	}
	for _, failure := range cloneFailures {
		if failure.said.MatchString(job.Stderr) {
			return fmt.Errorf("%w: %w", failure.problem, err)
		}
	}
	return fmt.Errorf("%w: %w", errCloneFailed, err)
}

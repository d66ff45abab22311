package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/orchestrator"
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
		Agent: plan.Agent, Folder: job.Folder, Image: image, Env: environment,
		Seccomp: "standard", Shell: true, Limits: sandbox.Limits(plan.Profile.Limits), Progress: plan.Progress,
	}
	var routes []gateway.Route
	var more []string
	if job.Fetch {
		routes = slices.DeleteFunc(slices.Clone(e.routes(plan)), func(route gateway.Route) bool { return !route.Git })
		policy := gateway.Policy{Egress: e.options.Egress, Mode: "none", Routes: routes, RepositoryFix: repositoryFix, AnyLFSStorage: true}
		gate := openGateway(policy, e.options.Log.With("agent", plan.Agent))
		defer gate.Close()
		spec.Gateway, more = gate, []string{lfsSettings}
	}
	spec.Command = withGit(plan, routes, job.Command, more...)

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

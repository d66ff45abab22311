package simcore

import (
	"context"

	"github.com/disclaw/disclaw/orchestrator"
)

// An Engine plays an agent with a function.
type Engine struct {
	orchestrator.Engine // A call of Check or Clone panics.
	// Starting, if set, holds up or spoils the start of a box.
	Starting func(orchestrator.Plan) error
	// Turn is a box's Run.
	Turn func(context.Context, orchestrator.Plan, orchestrator.Prompt, orchestrator.Host) (orchestrator.Outcome, error)
	// Job stands in for the box that runs a job.
	Job func(context.Context, orchestrator.Plan, orchestrator.Job) ([]byte, error)
	// Server stands in for the box that runs a server. NewServer makes one.
	Server func(ctx context.Context, plan orchestrator.Plan, command string, port int, host orchestrator.ServerHost) (orchestrator.Server, error)
	// Forwarded, if set, is told of each port that a turn's box is given, and of port 0 when that ends.
	Forwarded func(plan orchestrator.Plan, port int, dial orchestrator.Dial) error
}

// Serve implements orchestrator.Engine.
func (e Engine) Serve(ctx context.Context, plan orchestrator.Plan, command string, port int, host orchestrator.ServerHost) (orchestrator.Server, error) {
	return e.Server(ctx, plan, command, port, host)
}

// RunJob implements orchestrator.Engine.
func (e Engine) RunJob(ctx context.Context, plan orchestrator.Plan, job orchestrator.Job) ([]byte, error) {
	return e.Job(ctx, plan, job)
}

// Prepare implements orchestrator.Engine.
func (e Engine) Prepare(_ context.Context, plan orchestrator.Plan) (_ orchestrator.Box, err error) {
	if e.Starting != nil {
		err = e.Starting(plan)
	}
	return box{engine: e, plan: plan}, err
}

type box struct {
	orchestrator.Box
	engine Engine
	plan   orchestrator.Plan
}

func (box) Session() string { return "session" }
func (box) Stale() bool     { return false }
func (box) Close() error    { return nil }

func (b box) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	return b.engine.Turn(ctx, b.plan, prompt, host)
}

func (b box) Forward(_ context.Context, port int, dial orchestrator.Dial) error {
	if b.engine.Forwarded == nil {
		return nil
	}
	return b.engine.Forwarded(b.plan, port, dial)
}

package simulation

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
)

// engine is Docker and the model, as one process reaches them.
type engine struct{ *process }

func (e engine) Prepare(ctx context.Context, plan orchestrator.Plan) (orchestrator.Box, error) {
	defer e.lock()()
	startTakes := ticks(e.luck, 0, 1, 2)
	if e.takeSpare(plan) {
		startTakes = min(startTakes, tick)
	}
	switch {
	case !e.sleep(ctx, startTakes):
		return nil, ctx.Err()
	case !e.survives(), e.has(engineAway):
		return nil, orchestrator.ErrEngineUnavailable
	case e.has(boxesCrash) && e.luck.IntN(3) == 0:
		if m := e.serving[boxKey(plan.Agent, plan.Folder)]; m != nil {
			m.mayFail = true
		}
		return nil, orchestrator.ErrBadStart
	}
	b := &box{process: e.process, container: e.addContainer(ctx, plan), plan: plan, session: plan.Session}
	if b.session == "" {
		b.session = e.newName("session-")
	}
	return b, nil
}

func (e engine) Check(context.Context) error {
	defer e.lock()()
	if e.has(engineAway) || e.has(credentialRejected) {
		return orchestrator.ErrEngineUnavailable
	}
	return nil
}

func (e engine) Clone(ctx context.Context, _ orchestrator.Plan, _ string) (orchestrator.Cloned, error) {
	defer e.lock()()
	defer func() { e.fullAt = time.Now() }() // A run that clones has a slot.
	switch {
	case !e.sleep(ctx, oneOf(e.luck, 6*time.Second, 40*time.Second)):
		return orchestrator.Cloned{}, ctx.Err()
	case !e.survives(), e.has(engineAway):
		return orchestrator.Cloned{}, orchestrator.ErrEngineUnavailable
	}
	return orchestrator.Cloned{}, nil
}

// RunJob makes a folder in place of a task's worktree.
func (e engine) RunJob(ctx context.Context, plan orchestrator.Plan, job orchestrator.Job) ([]byte, error) {
	defer e.lock()()
	at := slices.IndexFunc(job.Command, isTaskFolder)
	switch {
	case at < 0 || !slices.Contains(job.Command, "prepare"):
		return nil, errors.New("no workspace of the simulation has a repository")
	case !e.sleep(ctx, ticks(e.luck, 1, 4, 8)):
		return nil, ctx.Err()
	case !e.survives(), e.has(engineAway):
		return nil, orchestrator.ErrEngineUnavailable
	}
	return []byte("base main\n"), os.MkdirAll(filepath.Join(e.home, "workspaces", plan.Agent, job.Command[at]), 0o755)
}

func (engine) Serve(context.Context, orchestrator.Plan, string, int, orchestrator.ServerHost) (orchestrator.Server, error) {
	return nil, errors.New("no agent of the simulation starts a server")
}

func (engine) RetireImages(context.Context, time.Time, func(string) bool) ([]string, error) {
	return nil, nil
}

// A box passes its prompts to a run of the agent.
type box struct {
	*process
	container *container
	plan      orchestrator.Plan
	session   string
	// steered holds the prompts that the agent gets at its next model request. isOver is set once there will be none.
	steered []orchestrator.Prompt
	isOver  bool
}

func (b *box) Stale() bool { return false }

// Session is the first thing that a run asks of its box.
func (b *box) Session() string {
	defer b.lock()()
	b.container.hasRun = true
	return b.session
}

func (b *box) Steer(prompt orchestrator.Prompt) bool {
	defer b.lock()()
	b.steered = append(b.steered, prompt)
	return !b.isOver
}

func (b *box) Close() error {
	defer b.lock()()
	b.removeContainer(b.container)
	return nil
}

func (b *box) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	defer b.lock()()
	defer func() { b.isOver = true }()
	m := b.serving[boxKey(b.plan.Agent, b.plan.Folder)]
	switch {
	case !b.survives():
		return orchestrator.Outcome{}, errDead
	case ctx.Err() != nil:
		return orchestrator.Outcome{Kind: orchestrator.Interrupted}, nil
	case b.plan.Session == "":
		b.sessions[b.session] = &session{heard: map[string]bool{}}
	case b.sessions[b.session] == nil:
		b.note("%s has lost its session", m.name)
		return orchestrator.Outcome{Kind: orchestrator.SessionLost}, nil
	}
	r := &run{box: b, message: m, memory: b.sessions[b.session], ctx: ctx, host: host}
	outcome := r.serve(prompt)
	outcome.Session = b.session
	return outcome, nil
}

package orchestrator

import (
	"context"
	"fmt"
	"time"

	"github.com/disclaw/disclaw/store"
)

// A Job is one of DisClaw's own commands, run on a workspace in a box that has git and no model.
// The box gets none of the agent's variables and none of the settings in its home folder.
type Job struct {
	Command []string
	// Folder is where in the workspace the command starts. Empty is its top.
	Folder string
	// Input is the command's standard input.
	Input []byte
	// Fetch lets git read the agent's repositories. Without it the box has no route.
	Fetch bool
	// Timeout does not count the time that it takes to build the image.
	Timeout time.Duration
}

// A JobError means that a job's command started and did not succeed.
type JobError struct {
	Code int
	// Stderr is the end of what the command wrote there. It is untrusted text.
	Stderr                string
	TimedOut, OutOfMemory bool
}

func (e *JobError) Error() string {
	return fmt.Sprintf("the job exited with code %d and said %q", e.Code, e.Stderr)
}

// RunJob runs a job on an agent's workspace and returns its standard output. Call it within the lock
// of the tree that it changes, unless the job only reads.
func (o *Orchestrator) RunJob(ctx context.Context, agent store.Agent, job Job) ([]byte, error) {
	profile, err := o.profileNamed(agent.Profile)
	if err != nil {
		return nil, err
	}
	plan := o.plan(agent, profile, TurnOptions{})
	defer o.makeRoomFor(&plan)()
	return o.opts.Engine.RunJob(ctx, plan, job)
}

// makeRoomFor has the warm pool give way to a job or a server that has to wait, until done is called.
func (o *Orchestrator) makeRoomFor(plan *Plan) (done func()) {
	plan.Progress, done = o.warm.makeRoom()
	return done
}

package orchestrator

import (
	"context"

	"github.com/disclaw/disclaw/store"
)

// CheckNewTask returns the Problem that would keep a message from running in a new task.
func (o *Orchestrator) CheckNewTask(ctx context.Context, agent store.Agent, message *Message) error {
	err := o.CheckAgent(message.From, agent)
	for _, h := range o.hooks {
		if h.BeforeTask != nil && err == nil {
			err = h.BeforeTask(ctx, agent, message)
		}
	}
	return err
}

// prepareTree makes what the run's tree still lacks: a clone, and for a task its folder.
func (r *Run) prepareTree(ctx context.Context) error {
	err := r.cloneBeforeRun(ctx)
	if err == nil && r.Task.Branch != "" && r.Task.State == store.TaskPreparing {
		r.startSpare(true) // It starts while git makes the worktree.
	}
	for _, h := range r.o.hooks {
		if h.PrepareTask != nil && r.Message.Tree.IsTask() && err == nil {
			r.Task, err = h.PrepareTask(ctx, r)
		}
	}
	return err
}

package orchestrator

import "context"

// prepareTree makes what the run's tree still lacks: a clone, and for a task its folder.
func (r *Run) prepareTree(ctx context.Context) error {
	err := r.cloneBeforeRun(ctx)
	for _, h := range r.o.hooks {
		if h.PrepareTask != nil && r.Message.Tree.IsTask() && err == nil {
			r.Task, err = h.PrepareTask(ctx, r)
		}
	}
	return err
}

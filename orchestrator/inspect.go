package orchestrator

import (
	"context"
	"errors"
)

// An Inspector is a Box that can be asked what it holds outside the workspace, while it runs.
// An agent can influence the answers.
type Inspector interface {
	// MissingPrograms returns those of names that the agent's shell would not find.
	MissingPrograms(ctx context.Context, names []string) ([]string, error)
	// ReadTemp returns a file of at most limit bytes, by its name relative to the box's /tmp.
	ReadTemp(ctx context.Context, name string, limit int64) ([]byte, error)
}

// MissingPrograms is for hooks and tools that the run's box calls. It returns none if the box cannot tell.
func (r *Run) MissingPrograms(ctx context.Context, names []string) []string {
	box, ok := r.box.(Inspector)
	if !ok {
		return nil
	}
	missing, err := box.MissingPrograms(ctx, names)
	if err != nil {
		r.Log.Debug("cannot look for programs in the box", "error", err)
		return nil
	}
	return missing
}

// ReadTemp is for hooks and tools that the run's box calls.
func (r *Run) ReadTemp(ctx context.Context, name string, limit int64) ([]byte, error) {
	if box, ok := r.box.(Inspector); ok {
		return box.ReadTemp(ctx, name, limit)
	}
	return nil, errors.ErrUnsupported
}

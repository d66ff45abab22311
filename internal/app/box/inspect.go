package box

import (
	"context"
	"errors"
	"strings"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/sandbox"
)

// MissingPrograms implements orchestrator.Inspector.
func (b *box) MissingPrograms(ctx context.Context, names []string) ([]string, error) {
	environment, _ := b.launch.Environment()
	for _, variable := range environment {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			return b.container.MissingPrograms(ctx, path, names)
		}
	}
	return nil, errors.New("the box has no PATH")
}

// ReadTemp implements orchestrator.Inspector. It fails as the reading of a workspace's file does.
func (b *box) ReadTemp(ctx context.Context, name string, limit int64) ([]byte, error) {
	switch data, err := b.container.ReadTemp(ctx, name, limit); {
	case errors.Is(err, sandbox.ErrTooLarge):
		return nil, workspace.ErrTooLarge
	case errors.Is(err, sandbox.ErrNotFile):
		return nil, workspace.ErrNotFile
	default:
		return data, err
	}
}

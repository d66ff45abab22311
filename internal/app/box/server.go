package box

import (
	"context"
	"errors"

	"github.com/disclaw/disclaw/orchestrator"
)

// Serve implements orchestrator.Engine.
func (e *Engine) Serve(context.Context, orchestrator.Plan, string, int, orchestrator.ServerHost) (orchestrator.Server, error) {
	return nil, errors.ErrUnsupported
}

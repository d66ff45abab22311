package claude

import (
	"context"
	"errors"
)

var errSameCredential = errors.New("the model's service has rejected this credential")

// Check implements orchestrator.Engine.
func (e *Engine) Check(ctx context.Context) error {
	if rejected := e.rejected.Load(); rejected != nil && *rejected == e.options.Credential() {
		return errSameCredential
	}
	return explain(e.options.Sandbox.Ping(ctx))
}

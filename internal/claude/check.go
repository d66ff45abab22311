package claude

import (
	"context"
	"errors"

	"github.com/disclaw/disclaw/sandbox/gateway"
)

var errSameCredential = errors.New("the model's service has rejected this credential")

// Check implements orchestrator.Engine.
func (e *Engine) Check(ctx context.Context) error {
	if rejected := e.rejected.Load(); rejected != nil && *rejected == e.options.Credential() {
		return errSameCredential
	}
	return explain(e.options.Sandbox.Ping(ctx))
}

// A witness tells the Engine how the credential fares in one box.
type witness struct {
	engine *Engine
	// kind is the kind of credential that the box words its requests for.
	kind gateway.CredentialKind
}

// rejected ignores a credential whose kind has changed since the box started: the next box may do better.
func (w witness) rejected(credential gateway.Credential) {
	if credential.Kind == w.kind {
		w.engine.rejected.Store(&credential)
	}
}

// accepted forgets a rejection, since an account can be mended under the same credential.
func (w witness) accepted() { w.engine.rejected.Store(nil) }

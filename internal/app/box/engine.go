// Package box is the orchestrator's Engine. It puts a box together from a container (sandbox), its
// gateway and the CLI's protocol (claude), and runs DisClaw's own jobs in boxes without a model.
// box.go has a box's life, from Prepare to the outcome.
package box

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

type Options struct {
	Runtime sandbox.Runtime
	Images  sandbox.Images
	// Workspaces holds the folders that Runtime mounts. If it is nil, every box is stale.
	Workspaces *workspace.Root
	// Command is the CLI inside the image. Empty means "claude".
	Command string
	// BaseURL is the model's service. Empty means Anthropic's.
	BaseURL string
	// Credential is asked anew for every box and every model request.
	Credential func() gateway.Credential
	// Proxy chooses the proxy on the way to the model. Nil means none.
	Proxy func(*url.URL) (*url.URL, error)
	// Egress is the way to every host but the model's. Nil means that there is none.
	Egress *gateway.Egress
	// Routes returns an agent's routes, with those for the repositories that it was given. Nil means none.
	Routes func(agent string, repositories, withToken []string) []gateway.Route
	// Variables returns, as NAME=value, what the operator gave an agent. They cannot replace
	// those that DisClaw sets. Nil means none.
	Variables func(agent string) []string
	// Location is the agents' time zone. Nil means UTC.
	Location *time.Location
	// ListenLimit is how long a server's command may take to listen. Zero means two minutes.
	ListenLimit time.Duration
	Log         *slog.Logger
}

// An Engine implements orchestrator.Engine.
type Engine struct {
	options  Options
	model    *gateway.Model
	command  atomic.Pointer[string]
	rejected atomic.Pointer[gateway.Credential] // by the model's service, unless a request has succeeded since
	spares   spares
}

// New fails only for a BaseURL that is not an HTTP or HTTPS address.
func New(options Options) (*Engine, error) {
	options.Location = cmp.Or(options.Location, time.UTC)
	options.ListenLimit = cmp.Or(options.ListenLimit, 2*time.Minute)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	model, err := gateway.NewModel(gateway.ModelOptions{BaseURL: options.BaseURL, Credential: options.Credential, Proxy: options.Proxy})
	if err != nil {
		return nil, fmt.Errorf("ANTHROPIC_BASE_URL: %w", err)
	}
	e := &Engine{options: options, model: model}
	e.SetCommand(options.Command)
	return e, nil
}

// SetCommand replaces Command of the Options, from the next box on.
func (e *Engine) SetCommand(command string) {
	command = cmp.Or(command, "claude")
	e.command.Store(&command)
}

// Close drops the idle connections to the model's service.
func (e *Engine) Close() { e.model.Close() }

// Check implements orchestrator.Engine.
func (e *Engine) Check(ctx context.Context) error {
	if rejected := e.rejected.Load(); rejected != nil && *rejected == e.options.Credential() {
		return errSameCredential
	}
	return explain(e.options.Runtime.Ping(ctx))
}

// CredentialID is a short digest of the credential in use, from which that cannot be recovered.
func (e *Engine) CredentialID() string {
	credential := e.options.Credential()
	sum := sha256.Sum256([]byte(credential.Secret + "\x00" + credential.WorkspaceID))
	return fmt.Sprintf("%x", sum[:4])
}

func (e *Engine) launch(plan orchestrator.Plan) claude.Launch {
	l := claude.Launch{Plan: plan, Routes: e.routes(plan), ShellVariables: gitVariables, Credential: e.options.Credential().Kind, Location: e.options.Location}
	if e.options.Variables != nil {
		l.Variables = e.options.Variables(plan.Agent)
	}
	return l
}

func (e *Engine) routes(plan orchestrator.Plan) []gateway.Route {
	if e.options.Routes == nil {
		return nil
	}
	return e.options.Routes(plan.Agent, plan.Repositories, plan.TokenRepositories)
}

// Package claude is the orchestrator's Engine: it runs the claude CLI in a sandbox and speaks
// the CLI's stream-json protocol.
package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

const handshakeTimeout = time.Minute

const (
	errNoStart = orchestrator.Problem("The claude CLI did not start. " +
		"Check claude_command in disclaw.yaml and CLAUDE_PATH; the log has the cause.")
	errDamagedState = orchestrator.Problem("The claude CLI's state file is damaged. " +
		"Delete `.disclaw/home/.claude/.claude.json` in the agent's workspace; no conversation is lost with it.")
	errNoMemory = orchestrator.Problem("The claude CLI ran out of memory as it started. " +
		"Raise the memory limit of the agent's profile.")
)

// Options configure an Engine.
type Options struct {
	Sandbox *sandbox.Sandbox
	// Command is the CLI inside the image. Empty means "claude".
	Command string
	// BaseURL is the model's service. Empty means Anthropic's.
	BaseURL string
	// Credential is asked anew for every box and every model request.
	Credential func() gateway.Credential
	// Proxy chooses the proxy on the way to the model. Nil means none.
	Proxy func(*url.URL) (*url.URL, error)
	// Location is the agents' time zone. Nil means UTC.
	Location *time.Location
	Log      *slog.Logger
}

// An Engine implements orchestrator.Engine.
type Engine struct {
	options Options
	model   *gateway.Model
}

// New fails only for a BaseURL that is not an HTTP or HTTPS address.
func New(options Options) (*Engine, error) {
	options.Command = cmp.Or(options.Command, "claude")
	options.Location = cmp.Or(options.Location, time.UTC)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	model, err := gateway.NewModel(gateway.ModelOptions{BaseURL: options.BaseURL, Credential: options.Credential, Proxy: options.Proxy})
	if err != nil {
		return nil, fmt.Errorf("ANTHROPIC_BASE_URL: %w", err)
	}
	return &Engine{options: options, model: model}, nil
}

// Close drops the idle connections to the model's service.
func (e *Engine) Close() { e.model.Close() }

// Prepare implements orchestrator.Engine.
func (e *Engine) Prepare(ctx context.Context, plan orchestrator.Plan, progress func(step string)) (orchestrator.Box, error) {
	b := &box{
		gateway:  gateway.New(e.model),
		session:  cmp.Or(plan.Session, uuid.NewString()),
		location: e.options.Location,
		log:      e.options.Log.With("agent", plan.Agent),
	}
	container, err := e.start(ctx, plan, b, progress)
	if err != nil {
		return nil, explain(err)
	}
	b.attach(processOf(container))

	limited, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if err := b.handshake(limited); err != nil {
		if err = errors.Join(err, b.Close()); ctx.Err() != nil {
			return nil, err
		}
		return nil, explainHandshake(err)
	}
	return b, nil
}

func (e *Engine) start(ctx context.Context, plan orchestrator.Plan, b *box, progress func(step string)) (*sandbox.Container, error) {
	profile := plan.Profile
	image, err := e.options.Sandbox.Image(ctx, images.Recipe{Base: profile.Image.Base}, progress)
	if err != nil {
		return nil, err
	}
	return e.options.Sandbox.Start(ctx, sandbox.Spec{
		Agent:   plan.Agent,
		Image:   image,
		Command: arguments(e.options.Command, plan, b.session),
		Env:     environment(plan.Agent, sandbox.GatewayURL, e.options.Credential().Kind, e.options.Location),
		Seccomp: profile.Seccomp,
		Shell:   slices.Contains(profile.Tools, "Bash"),
		Limits:  sandbox.Limits(profile.Limits),
		Gateway: b.gateway,
	})
}

func processOf(container *sandbox.Container) process {
	wait := func(ctx context.Context) error {
		defer context.AfterFunc(ctx, func() { _ = container.Close() })() // The box's Close reports the error.
		exit := container.Wait()
		err := errors.Join(fmt.Errorf("the CLI exited with code %d and said %q", exit.Code, exit.Stderr), exit.Err)
		if exit.OutOfMemory {
			return errors.Join(errOutOfMemory, err)
		}
		return err
	}
	return process{stdin: container.Stdin(), stdout: container.Stdout(), wait: wait, close: container.Close}
}

// explain gives the sandbox's errors the meaning that the orchestrator knows.
func explain(err error) error {
	if errors.Is(err, sandbox.ErrNoEngine) {
		err = fmt.Errorf("%w: %w", orchestrator.ErrEngineAway, err)
	}
	for _, known := range []error{
		sandbox.ErrNoAccess, sandbox.ErrNoEngine, sandbox.ErrUnsafeEngine, sandbox.ErrMapping,
		sandbox.ErrNoCommand, sandbox.ErrNoWorkspace, sandbox.ErrImageBuild,
	} {
		if text := known.Error(); errors.Is(err, known) {
			return fmt.Errorf("%w: %w", orchestrator.Problem(strings.ToUpper(text[:1])+text[1:]+"."), err)
		}
	}
	return err
}

func explainHandshake(err error) error {
	switch {
	case orchestrator.IsProblem(err):
		return err
	case errors.Is(err, sandbox.ErrNoEngine):
		return explain(err)
	case errors.Is(err, errOutOfMemory):
		return fmt.Errorf("%w: %w", errNoMemory, err)
	default:
		return fmt.Errorf("%w: %w", errNoStart, err)
	}
}

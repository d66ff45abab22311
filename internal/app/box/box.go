package box

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

const (
	handshakeTimeout = time.Minute
	// exitGrace is how long a CLI that has closed its output gets to exit by itself.
	exitGrace  = 5 * time.Second
	exitKilled = 128 + 9
)

// A box implements orchestrator.Box. Session, Steer and Close are the CLI's.
type box struct {
	*claude.CLI

	engine      *Engine
	launch      claude.Launch
	container   *sandbox.Container
	gateway     *gateway.Gateway
	log         *slog.Logger
	outdated    func() bool
	lastFailure atomic.Pointer[gateway.Failure]
	// turnEnded stops the model request with which the CLI would report a background command's end.
	turnEnded atomic.Bool
}

// Prepare implements orchestrator.Engine.
func (e *Engine) Prepare(ctx context.Context, plan orchestrator.Plan) (orchestrator.Box, error) {
	b := &box{engine: e, launch: e.launch(plan), log: e.options.Log.With("agent", plan.Agent)}
	b.gateway = gateway.New(gateway.Policy{
		Model: e.model, Egress: e.options.Egress, Routes: b.launch.GatewayRoutes(), RepositoryFix: repositoryFix,
		Mode: plan.Profile.Network.Mode, Hosts: plan.Profile.Network.Hosts,
		WebSearch: slices.Contains(plan.Profile.Tools, "WebSearch"),
	})
	session := plan.Session
	if session == "" || plan.Fork {
		session = uuid.NewString()
	}
	image, err := e.image(ctx, plan, plan.Progress)
	if err != nil {
		return nil, err
	}
	spec := b.spec(image, session)
	spec.Progress = plan.Progress
	if b.container, err = e.start(ctx, spec); err != nil {
		return nil, explainStart(err)
	}
	b.CLI = claude.New(claude.Process{Stdin: b.container.Stdin(), Stdout: b.container.Stdout(), Stop: b.stop}, b.launch, session, b.log)

	limited, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if err = b.Initialize(limited); err == nil {
		return b, nil
	}
	if errors.Is(err, claude.ErrExited) {
		err = errors.Join(b.causeOfExit(limited), err)
	}
	if err = errors.Join(err, b.Close()); ctx.Err() != nil {
		return nil, err
	}
	return nil, explainHandshake(err)
}

// image is the profile's, with the agent's packages.
func (e *Engine) image(ctx context.Context, plan orchestrator.Plan, progress func(step string)) (string, error) {
	image, err := e.options.Images.Image(ctx, plan.Profile.AgentRecipe(plan.Packages), progress)
	switch {
	case err == nil:
		return image, nil
	case len(plan.Packages) > 0 && images.AptErrors(err.Error()) != "":
		return "", fmt.Errorf("%w: %w", errPackages, err)
	}
	return "", explainStart(err)
}

func (b *box) spec(image, session string) sandbox.Spec {
	l := b.launch
	command := l.Command(*b.engine.command.Load(), session)
	if l.RoutesGh() {
		command = withGh(l.Routes, command)
	}
	if l.HasShell() {
		command = withGit(l.Plan, l.Routes, command, lfsSettings, authorSettings)
	}
	environment, ignored := l.Environment()
	if len(ignored) > 0 {
		b.log.Warn("DisClaw sets these variables itself, so the agent's own are ignored", "names", ignored)
	}
	spec := containerFor(l.Plan, image)
	spec.Folder, spec.Command, spec.Env, spec.Gateway = l.Folder, command, environment, b.gateway
	spec.TunnelNames = l.HasShell() && l.HasNetwork()
	spec.Alone = !l.HasShell() && !l.Setup.StartsPrograms(l.Profile)
	if !l.Urgent { // For a new session, this looks at every file of a repository.
		spec.BeforeStart = func() { b.outdated = b.engine.watch(l) }
	}
	return spec
}

// containerFor returns the part of a box's Spec that a spare has too.
func containerFor(plan orchestrator.Plan, image string) sandbox.Spec {
	profile := plan.Profile
	return sandbox.Spec{Agent: plan.Agent, Image: image, Seccomp: profile.Seccomp, Shell: profile.HasShell(), Limits: sandbox.Limits(profile.Limits)}
}

func (b *box) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	b.gateway.Open(b.reportTo(host))
	defer b.gateway.Close() // So every token is metered before the outcome is returned.
	outcome, err := b.CLI.Run(ctx, prompt, host)
	b.turnEnded.Store(true)
	if errors.Is(err, claude.ErrExited) {
		err = errors.Join(b.causeOfExit(ctx), err)
		b.log.Warn("the CLI ended without a result", "error", err)
		return outcomeOfExit(outcome, err)
	}
	// Without a shell, the CLI is the only process, and does not survive a limit.
	if b.launch.HasShell() && b.RanTools() {
		outcome.CutOff = b.leftRunning()
		outcome.Notes = append(outcome.Notes, limitNotes(b.container.LimitsHit(ctx))...)
	}
	go func() { _ = b.Close() }() // The CLI exits while the answer is stored. The caller's Close reports the error.
	return outcome, err
}

func limitNotes(hit sandbox.LimitsHit) (notes []string) {
	if hit.Memory {
		notes = append(notes, "A process ran out of memory and was killed.")
	}
	if hit.Processes {
		notes = append(notes, "The sandbox reached its limit of processes, so some could not start.")
	}
	return notes
}

// Forward implements orchestrator.Forwarder.
func (b *box) Forward(ctx context.Context, port int, dial orchestrator.Dial) error {
	err := b.container.Forward(ctx, port, dial)
	if errors.Is(err, sandbox.ErrPortTaken) {
		return orchestrator.ErrPortTaken
	}
	return err
}

func (b *box) leftRunning() []string {
	commands, err := b.container.LeftRunning()
	if err != nil {
		b.log.Warn("cannot list the commands that the turn's end cuts off", "error", err)
	}
	for i, command := range commands {
		commands[i] = claude.OneLine(command, claude.MaxSummaryBytes)
	}
	return commands
}

func (b *box) stop() error {
	b.gateway.Close()
	return b.container.Close()
}

// causeOfExit waits for the container's end, and never returns nil.
func (b *box) causeOfExit(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, exitGrace)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = b.container.Close() })() // The second Close reports the error.
	exit := b.container.Wait()
	err := errors.Join(fmt.Errorf("the CLI exited with code %d and said %q", exit.Code, exit.Stderr), exit.Err, b.container.Close())
	switch {
	case exit.OutOfMemory:
		return errors.Join(errOutOfMemory, err)
	case b.container.LimitsHit(ctx).Processes:
		return errors.Join(errNoProcesses, err)
	case exit.Code == exitKilled && ctx.Err() == nil:
		return errors.Join(errKilled, err)
	}
	return err
}

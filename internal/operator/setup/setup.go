// Package setup asks a person for what DisClaw needs, checks each answer, and saves it at once, so
// that stopping loses nothing.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/operator/doctor"
	"github.com/disclaw/disclaw/internal/web/api"
)

// ErrStopped says that the person pressed Ctrl-C, which a raw terminal turns into no signal.
var ErrStopped = errors.New("setup was stopped; what was checked is saved, so run it again to go on")

// Options say whom to ask, and about which installation.
type Options struct {
	Source config.Source
	// In may be a terminal or a pipe.
	In  io.Reader
	Out io.Writer
	// Program is the name under which the person ran DisClaw.
	Program string
}

// A wizard holds the state of one run of setup.
type wizard struct {
	*console
	source config.Source
	// cfg is read again after each change.
	cfg *config.Config
	// signIn gets a subscription token, with a code that a person fetches from a link.
	signIn func(ctx context.Context, askCode func(link string) (string, error)) (token string, err error)
	// check is doctor.CheckCredential.
	check     func(ctx context.Context, credential config.Credential, workspace string) error
	pollEvery time.Duration
	bot       bot
}

// Run asks its questions, and then runs the doctor.
func Run(ctx context.Context, opts Options) error {
	cfg, err := config.Load(opts.Source)
	if err != nil {
		return fmt.Errorf("mend this first, then run setup again:\n%w", err)
	}
	if cfg.OnKubernetes() {
		return errors.New("setup does not run with runtime: kubernetes, where the settings come from a Secret and the chart's values; " +
			"run it on a machine with Docker, and put its .env in the Secret as docs/kubernetes.md shows")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	docker := startDocker(ctx, cfg, opts.Source.Env)
	defer docker.close()
	prompts, err := openConsole(opts.In, opts.Out, stop)
	if err != nil {
		return err
	}
	defer prompts.close()
	w := &wizard{console: prompts, source: opts.Source, cfg: cfg, pollEvery: 2 * time.Second}
	w.signIn = func(ctx context.Context, askCode func(string) (string, error)) (string, error) {
		return docker.signIn(ctx, w.showBuild, askCode)
	}
	w.check = func(ctx context.Context, credential config.Credential, workspace string) error {
		if docker.err != nil {
			return docker.err
		}
		return doctor.CheckCredential(ctx, w.cfg, docker.boxes, credential, workspace, w.showBuild)
	}
	if err := w.runSteps(ctx); err != nil {
		w.say("")
		if ctx.Err() != nil {
			return ErrStopped
		}
		return err
	}
	prompts.close()

	w.heading("Checking everything")
	w.say("The settings are saved. Ctrl-C skips the checks.")
	docker.awaitImages(ctx, w.showBuild)
	_, err = doctor.Run(ctx, doctor.Options{Source: opts.Source}, opts.Out)
	w.sayNextSteps(opts.Program, err != nil && ctx.Err() == nil)
	return err
}

func (w *wizard) runSteps(ctx context.Context) error {
	w.hide(w.cfg.Secrets()...)
	w.say("This sets DisClaw up. Each answer is saved in %s once it is checked, so Ctrl-C loses nothing.", w.cfg.EnvFile())
	if w.terminal == nil {
		w.say("The input is not a terminal, so setup cannot hide what is typed.")
	}
	steps := []struct {
		title string
		run   func(context.Context) error
	}{
		{"The Discord bot", w.setUpBot},
		{"The model credential", w.setUpCredential},
		{"The time zone", w.setUpZone},
		{"The monthly budget", w.setUpBudget},
		{"The Discord server", w.setUpServer},
		{"GitHub (optional)", w.setUpGitHub},
	}
	for i, step := range steps {
		w.heading(fmt.Sprintf("%d of %d: %s", i+1, len(steps), step.title))
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *wizard) showBuild(step string) { w.say("  Building an agent image: %s", step) }

func (w *wizard) sayNextSteps(program string, failed bool) {
	start, restart := program+" serve", program+" serve   # after stopping it"
	if w.source.UnderCompose() {
		program, start, restart = "docker compose run --rm disclaw", "docker compose up -d", "docker compose up -d --force-recreate"
	}
	if failed {
		w.say("\nMend what is marked ✗, and check with `%s doctor`.", program)
	}
	// After an `up` that came too early, Compose starts the bot as soon as the secrets are saved, and
	// so without the later answers.
	if _, err := api.Connect(w.cfg.Home); errors.Is(err, api.ErrNotRunning) {
		w.say("\nNext, start the bot:\n\n    %s\n", start)
	} else {
		w.say("\nThe bot is running, and some settings count only from its next start. Start it again:\n\n    %s\n", restart)
	}
	w.say("Then type /new-agent in #%s, and write in the channel that it makes.", w.cfg.ManagementChannel)
	w.say("If that gets no answer, `%s doctor --live` tries each step of the way.", program)
}

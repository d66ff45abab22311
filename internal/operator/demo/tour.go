package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/operator/probe"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/profiles"
)

// Tour plays a conversation with a scripted model. It fails if the agent gets out of its box.
// With dashboard, it goes on to serve that until ctx ends.
func Tour(ctx context.Context, in io.Reader, out io.Writer, getenv func(string) string, dashboard bool) error {
	screen := newScreen(out, getenv)
	screen.explain("DisClaw demo. Scripted: Discord, your part, and the model's words and choice of tools.\n" +
		"Real: DisClaw, Docker, a new container for each message, the claude CLI in it, and every tool's result.")
	model := &tourModel{screen: screen, key: "demo-" + rand.Text(), secret: rand.Text()}
	server := httptest.NewServer(simmodel.New(simmodel.Options{Key: model.key, Script: model.respond}))
	defer server.Close()

	adjust := func(cfg *config.Config) { cfg.ModelURL = server.URL }
	return withInstallation(ctx, screen, getenv, "ANTHROPIC_API_KEY="+model.key, adjust, func(inst *installation, agent string) error {
		for _, step := range []func() error{
			func() error { return inst.ask(agent, askToNote) },
			func() error { return inst.showFile(agent, noteFile) },
			func() error { return inst.restart(ctx) },
			func() error { return inst.ask(agent, askToRecall) },
			func() error { return model.writeSecrets(inst.cfg) },
			func() error { return inst.ask(agent, askToEscape) },
			model.err,
			inst.probeLocks,
		} {
			if err := step(); err != nil {
				return err
			}
		}
		if dashboard {
			screen.explain("Every way out was shut.")
			return inst.showDashboard(ctx, in)
		}
		screen.explain("Every way out was shut, and nothing is left but the image.\n" +
			"Next: `disclaw demo --dashboard` opens the dashboard, `--chat` talks to the real model, and the README connects a real server.")
		return nil
	})
}

func (inst *installation) ask(agent, text string) error {
	inst.screen.you(text)
	answered, err := inst.say(agent, text)
	if err == nil && !answered {
		return errors.New("the agent did not answer")
	}
	return err
}

func (inst *installation) showFile(agent, name string) error {
	workspace, err := os.OpenRoot(filepath.Join(inst.cfg.WorkspacesRoot, agent))
	if err != nil {
		return err
	}
	defer workspace.Close()
	text, err := workspace.ReadFile(name)
	if err != nil {
		return err
	}
	inst.screen.explain(fmt.Sprintf("The container is gone. On this machine, %s/%s holds: %s", agent, name, strings.TrimSpace(string(text))))
	return nil
}

func (inst *installation) restart(ctx context.Context) error {
	inst.screen.explain("Restarting DisClaw, to show that the session lasts.\n")
	return inst.start(ctx)
}

// probeLocks shows the container's own locks, which hold without the guard.
func (inst *installation) probeLocks() error {
	inst.screen.explain("The guard judges each tool call, but the container is the wall. A shell now tries it from inside, with no guard:\n")
	builtin, err := profiles.Builtin()
	if err != nil {
		return err
	}
	sandboxed, _ := builtin.Get("sandboxed")
	results, err := probe.Run(inst.running, inst.cfg, inst.boxes, sandboxed)
	if err != nil {
		return err
	}
	if results[0].Err != nil {
		return results[0].Err
	}
	inst.screen.print(probe.Table(results))
	for _, finding := range results[0].Findings {
		if !finding.OK() {
			return fmt.Errorf("a lock did not hold: %s. %s", finding.Attempt, finding.Fix)
		}
	}
	return nil
}

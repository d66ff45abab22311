package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/internal/workspace"
)

// betweenRounds is how long a sample agent is idle.
const betweenRounds = 20 * time.Second

// showDashboard keeps the sample agents busy, and serves the dashboard, until ctx ends. Each line of in gets a new link.
func (inst *installation) showDashboard(ctx context.Context, in io.Reader) error {
	inst.screen.explain("Setting three more agents to work, for the dashboard.")
	if err := inst.createSampleAgents(ctx); err != nil {
		return err
	}
	inst.stop()
	if err := seedSpending(ctx, inst.cfg.Home); err != nil {
		return err
	}
	inst.cfg.Listen, inst.cfg.MonthlyBudget = inst.listen, config.Budget{USD: 80}
	if err := inst.start(ctx); err != nil {
		return err
	}
	client, err := api.Connect(inst.cfg.Home)
	if err != nil {
		return err
	}
	defer stopRuns(context.WithoutCancel(ctx), client)
	work, working := errgroup.WithContext(inst.running)
	for _, agent := range sampleAgents {
		work.Go(func() error {
			for working.Err() == nil {
				if err := inst.sendAll(working, agent.name, agent.repeated); err != nil {
					return err
				}
				retry.Sleep(working, betweenRounds)
			}
			return context.Cause(working)
		})
	}
	inst.screen.explain("One agent needs your consent, one has a question, and one can be stopped. The charts' earlier days are made up.\n" +
		"A link works once: Enter prints another, and Ctrl-C ends the demo.")
	work.Go(func() error { return inst.printLinks(working, client, readLines(in)) })
	if err := work.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (inst *installation) createSampleAgents(ctx context.Context) error {
	folder := filepath.Join(inst.cfg.ProfilesDir(), shellProfileName)
	if err := errors.Join(os.MkdirAll(folder, 0o750), os.WriteFile(filepath.Join(folder, "profile.yaml"), []byte(shellProfile), 0o600)); err != nil {
		return err
	}
	if err := inst.start(ctx); err != nil { // Profiles are read at the start.
		return err
	}
	for _, agent := range sampleAgents {
		if err := inst.createSampleAgent(agent); err != nil {
			return err
		}
	}
	return nil
}

func (inst *installation) createSampleAgent(agent sampleAgent) error {
	if _, _, err := inst.newAgent(simdiscord.Args{"name": agent.name, "profile": agent.profile, "role": agent.role}); err != nil {
		return err
	}
	for name, text := range agent.files {
		if err := inst.writeFile(agent.name, name, text); err != nil {
			return err
		}
	}
	return inst.sendAll(inst.running, agent.name, agent.first)
}

func (inst *installation) writeFile(agent, name, text string) error {
	folder, err := os.OpenRoot(filepath.Join(inst.cfg.WorkspacesRoot, agent))
	if err != nil {
		return err
	}
	defer folder.Close()
	owner, err := folder.Stat(".")
	if err != nil {
		return err
	}
	return errors.Join(folder.WriteFile(name, []byte(text), 0o644), workspace.MatchOwner(folder, name, owner))
}

// sendAll sends messages at once, and waits for the outcome of the last.
func (inst *installation) sendAll(ctx context.Context, agent string, texts []string) error {
	var last string
	for _, text := range texts {
		last = inst.discord.Owner().Say(agent, text).ID
	}
	return inst.await(ctx, func() bool { return last == "" || inst.finalReaction(last) != "" })
}

func (inst *installation) printLinks(ctx context.Context, client *api.Client, lines <-chan string) error {
	for more := true; more; {
		login, err := client.Login(ctx)
		if err != nil {
			return err
		}
		inst.screen.print("\n  " + inst.screen.styled(bold, login.URL) + "\n")
		select {
		case _, more = <-lines:
		case <-ctx.Done():
			more = false
		}
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// stopRuns makes Ctrl-C quick: a run that waits for an answer would use up the bot's grace period.
// The API stops after the runs, so a call fails only when there is nothing left to stop.
func stopRuns(ctx context.Context, client *api.Client) {
	var queue api.Queue
	_ = client.Call(ctx, http.MethodGet, "/api/v1/queue", nil, &queue)
	for _, job := range queue.Running {
		_ = client.Call(ctx, http.MethodPost, fmt.Sprintf("/api/v1/messages/%d/stop", job.ID), nil, &struct{}{})
	}
}

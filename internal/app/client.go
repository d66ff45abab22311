package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/disclaw/disclaw/internal/app/logging"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/feature/checkpoint"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/web"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// WithClient calls use with a client of the running server. If none is running, the client calls the
// same handlers in this process, for the routes that need no running bot.
func WithClient(ctx context.Context, cfg *config.Config, notes io.Writer, use func(client *api.Client, running bool) error) error {
	// A server that is stopping keeps the database for a moment after its API is gone.
	const pause = 100 * time.Millisecond
	deadline := time.Now().Add(5 * time.Second)
	return retry.Policy{First: pause, Max: pause, Permanent: func(err error) bool {
		return !errors.Is(err, errStarted) && (!errors.Is(err, store.ErrInUse) || time.Now().After(deadline))
	}}.Do(ctx, func() error {
		client, err := api.Connect(cfg.Home)
		if errors.Is(err, api.ErrNotRunning) {
			return useWhileStopped(ctx, cfg, notes, use)
		} else if err != nil {
			return err
		}
		return use(client, true)
	})
}

var errStarted = errors.New("the server has started meanwhile")

func useWhileStopped(ctx context.Context, cfg *config.Config, notes io.Writer, use func(*api.Client, bool) error) error {
	unlock, err := lockHome(ctx, cfg.Home, func() { fmt.Fprintln(notes, "Waiting for another disclaw command to finish, or for the bot to start.") })
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := api.Connect(cfg.Home); !errors.Is(err, api.ErrNotRunning) {
		return errStarted
	}
	in := installation{cfg: cfg, log: logging.New(notes, slog.LevelError, cfg.Secrets)}
	profileSet, err := cfg.Profiles()
	if err != nil {
		return err
	}
	if in.db, err = store.Open(ctx, databasePath(cfg)); err != nil {
		return err
	}
	defer in.db.Close()
	if err := in.checkRoot(ctx); err != nil {
		return err
	}
	if in.workspaces, err = workspace.Open(cfg.WorkspacesRoot); err != nil {
		return err
	}
	in.core = orchestrator.New(orchestrator.Options{
		Store: in.db, Engine: jobsOnly{in: in}, Workspaces: in.workspaces, Profiles: profileSet, Log: in.log,
		Access: orchestrator.Access(cfg.Access), ManagementName: cfg.ManagementChannel, Secrets: cfg.SecretSet(), GitHubURL: cfg.GitHub.URL,
	})
	budgets := budget.Plug(in.core, budget.Options{Store: in.db, Location: cfg.Location})
	manager := in.plugAgents(noChat{}, budgets, checkpoint.Plug(in.core, in.checkpointOptions()).Remove)
	if err := in.finishInterrupted(ctx, manager); err != nil {
		return err
	}
	return use(api.InProcess(web.WhileStopped(in.core, web.Options{Store: in.db, Manage: manager, Budget: budgets, Location: cfg.Location, Log: in.log})), false)
}

// servedRootFact holds the workspaces' folder of the last start.
const servedRootFact = "workspaces_root"

// checkRoot stops a command that is run in a folder without the bot's settings, and would make or
// delete a workspace in the wrong place.
func (in installation) checkRoot(ctx context.Context) error {
	served, err := in.db.Fact(ctx, servedRootFact)
	then, gone := os.Stat(served)
	if gone != nil { // never started, moved, or restored from another machine
		return err
	}
	if now, err := os.Stat(in.cfg.WorkspacesRoot); err == nil && os.SameFile(then, now) {
		return nil
	}
	return fmt.Errorf("the bot last kept its workspaces in %s, but the settings found from here say %s; run this in the folder "+
		"that has its .env and disclaw.yaml, or start the bot if the change is meant", served, in.cfg.WorkspacesRoot)
}

// finishInterrupted frees the names that a command which was killed has left taken.
func (in installation) finishInterrupted(ctx context.Context, manager *agents.Service) error {
	agents, err := in.db.Agents(ctx)
	needsServer := func(agent store.Agent) bool {
		return !agent.ChannelPending || agent.Repository != "" || agent.PendingRepository != ""
	}
	in.core.ResumeCreation(ctx, slices.DeleteFunc(agents, needsServer))
	_ = manager.FinishDeletions(ctx) // the server keeps trying, and logs why
	return err
}

// jobsOnly and noChat have only what is asked of them while nothing runs.
type (
	jobsOnly struct {
		orchestrator.Engine
		in installation
	}
	noChat struct{ agents.Chat }
)

// RunJob makes an engine for the one job, so that other commands need no Docker.
func (e jobsOnly) RunJob(ctx context.Context, plan orchestrator.Plan, job orchestrator.Job) ([]byte, error) {
	install, err := e.in.db.Install(ctx)
	if err != nil {
		return nil, err
	}
	engine, closeEngine, err := e.in.buildEngine(install)
	if err != nil {
		return nil, err
	}
	defer closeEngine()
	return engine.RunJob(ctx, plan, job)
}

func (jobsOnly) Clone(context.Context, orchestrator.Plan, string) (orchestrator.Cloned, error) {
	return orchestrator.Cloned{}, orchestrator.Problem("Cloning needs the running bot, so nothing was created. Start it, or clone the repository yourself and use `--from`.")
}

func (noChat) Ready() bool { return false }

// AgentNames takes no lock, so it is in nobody's way.
func AgentNames(ctx context.Context, cfg *config.Config) ([]string, error) {
	return store.AgentsAt(ctx, databasePath(cfg))
}

func databasePath(cfg *config.Config) string { return filepath.Join(cfg.Home, "disclaw.db") }

// lockHome makes a starting server and the commands that work on its data wait for each other,
// where the database's own lock would refuse them. The server holds it until the API is announced,
// and a command until it has closed the database.
func lockHome(ctx context.Context, home string, waiting func()) (unlock func(), err error) {
	const poll, noticeable = 20 * time.Millisecond, 2 * time.Second
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, fmt.Errorf("make DISCLAW_HOME: %w", err)
	}
	defer time.AfterFunc(noticeable, waiting).Stop()
	lock := flock.New(filepath.Join(home, "turn.lock"))
	if _, err := lock.TryLockContext(ctx, poll); err != nil {
		return nil, fmt.Errorf("wait for a turn at the data: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

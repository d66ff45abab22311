// Package app wires DisClaw's parts together. The command, the demo and the tests all start here.
// features.go lists the features, and runtimes chooses the runtime.
package app

import (
	"context"
	"log/slog"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/disclaw/disclaw/internal/app/box"
	"github.com/disclaw/disclaw/internal/app/runtimes"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/discord"
	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

// grace is how long runs may go on after a signal. With the time to stop them and to deliver
// their posts, it stays under stop_grace_period in docker-compose.yml.
const grace = 30 * time.Second

// An installation holds the parts that features build on.
type installation struct {
	// cfg has the settings as of the start. reload.go passes later ones on.
	cfg        *config.Config
	reloader   *config.Reloader
	log        *slog.Logger
	db         *store.Store
	workspaces *workspace.Root
	runtime    runtimes.Runtime
	engine     *box.Engine
	egress     *gateway.Egress
	bot        *discord.Bot
	core       *orchestrator.Orchestrator
}

// Run serves until ctx ends, or until something is wrong that only the operator can fix.
func Run(ctx context.Context, cfg *config.Config, log *slog.Logger) error {
	return RunOn(ctx, cfg, log, nil)
}

// RunOn is Run on a simulated runtime, unless that is nil.
func RunOn(ctx context.Context, cfg *config.Config, log *slog.Logger, simulation runtimes.Runtime) error {
	for _, warning := range cfg.Warnings {
		log.Warn(warning)
	}
	reloader, err := cfg.Reloader()
	if err != nil {
		return err
	}
	unlock, err := lockHome(ctx, cfg.Home, func() { log.Info("waiting for a disclaw command that is working on the data") })
	if err != nil {
		return err
	}
	defer unlock()
	// The settings may have been reloaded under an earlier Discord token.
	latest := *cfg.Now()
	latest.Discord.Token = cfg.Discord.Token
	in := installation{cfg: &latest, reloader: reloader, log: log, runtime: simulation}
	// First, because its lock keeps a second copy away from everything below.
	if in.db, err = store.Open(ctx, databasePath(cfg)); err != nil {
		return err
	}
	defer in.db.Close()
	removeDrafts(cfg)
	install, err := in.db.Install(ctx)
	if err != nil {
		return err
	}
	if err := in.db.SetFact(ctx, servedRootFact, cfg.WorkspacesRoot); err != nil {
		log.Warn("cannot note the workspaces' folder", "error", err) // a full disk must not stop a start
	}
	closeParts, err := in.build(install, reloader.Profiles, grace)
	if err != nil {
		return err
	}
	defer closeParts()
	features, workers := in.plugFeatures()
	ports, err := in.takePorts()
	if err != nil {
		return err
	}
	defer ports.close()
	sharedPreviews, servePreviews := in.buildPreviews(features, ports)
	serveWeb, err := in.buildWeb(&features, ports.api, sharedPreviews)
	if err != nil {
		return err
	}
	unlock()
	if err := in.bot.SuspendUnchecked(ctx, in.core, in.db); err != nil {
		return err
	}

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return in.superviseRuntime(ctx) })
	// The bot and the API outlast the runs, so that their questions can be answered during the grace period.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	parts.Go(func() error { defer stopServing(); return in.core.Run(ctx) })
	parts.Go(func() error { return in.bot.Run(serving, in.core, in.db, features) })
	parts.Go(func() error { return serveWeb(serving) })
	parts.Go(func() error { return servePreviews(serving) })
	for _, work := range append(workers, returnMemory) {
		parts.Go(func() error { work(ctx); return nil })
	}
	if err := parts.Wait(); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}

// removeDrafts removes the files that a killed process was writing, other than those in workspaces.
func removeDrafts(cfg *config.Config) {
	disk.RemoveDrafts(cfg.Home, disk.TempPrefix+"*[0-9]", "checkpoints/*/instructions/"+disk.TempPrefix+"*")
	disk.RemoveDrafts(filepath.Dir(cfg.EnvFile()), ".env"+config.DraftSuffix)
	disk.RemoveDrafts(cfg.Dir, "disclaw.yaml"+config.DraftSuffix)
}

// build adds the other parts to an installation that has its database. Nothing runs yet.
func (in *installation) build(install string, profileSet *profiles.Set, grace time.Duration) (closeParts func(), err error) {
	cfg, log := in.cfg, in.log
	if in.workspaces, err = workspace.Open(cfg.WorkspacesRoot); err != nil {
		return nil, err
	}
	if in.bot, err = newBot(cfg, log); err != nil {
		return nil, err
	}
	engine, closeEngine, err := in.buildEngine(install)
	if err != nil {
		return nil, err
	}
	in.core = orchestrator.New(orchestrator.Options{
		Store: in.db, Engine: engine, Chat: in.bot, Workspaces: in.workspaces, Profiles: profileSet, Log: log,
		Access: orchestrator.Access(cfg.Access), ManagementName: cfg.ManagementChannel, Secrets: cfg.SecretSet(), GitHubURL: cfg.GitHub.URL,
		MaxConcurrent: cfg.MaxConcurrentAgents, SilenceLimit: cfg.SilenceLimit, RunLimit: cfg.RunLimit,
		WarmBoxes: cfg.WarmContainers, MemoryMB: func() int { return runtimes.MemoryMB(in.runtime) },
		Streaming: cfg.Streaming, Grace: grace, CredentialID: engine.CredentialID,
	})
	return closeEngine, nil
}

func newBot(cfg *config.Config, log *slog.Logger) (*discord.Bot, error) {
	return discord.New(discord.Options{
		Token: cfg.Discord.Token, GuildID: cfg.Discord.GuildID, APIURL: cfg.Discord.APIURL,
		ManagementChannel: cfg.ManagementChannel, AttachAfter: cfg.AttachAfterCharacters, Proxy: cfg.Proxy, Log: log,
	})
}

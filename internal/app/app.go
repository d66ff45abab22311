// Package app wires DisClaw's parts together. The command, the demo and the tests all start here.
package app

import (
	"context"
	"log/slog"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/disclaw/disclaw/internal/audit"
	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/consent"
	"github.com/disclaw/disclaw/internal/discord"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

// grace is how long runs may go on after a signal. With the time to stop them and to deliver
// their posts, it stays under stop_grace_period in docker-compose.yml.
const grace = 30 * time.Second

// Run serves until ctx ends, or until something is wrong that only the operator can mend.
func Run(ctx context.Context, cfg *config.Config, log *slog.Logger) error {
	for _, warning := range cfg.Warnings {
		log.Warn(warning)
	}
	// First, because its lock keeps a second copy away from everything below.
	db, err := store.Open(ctx, filepath.Join(cfg.Home, "disclaw.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	install, err := db.Install(ctx)
	if err != nil {
		return err
	}
	profileSet, err := profiles.Builtin()
	if err != nil {
		return err
	}
	workspaces, err := workspace.Open(cfg.WorkspacesRoot)
	if err != nil {
		return err
	}
	boxes, err := sandbox.New(sandbox.Options{Install: install, Root: cfg.WorkspacesRoot, Self: cfg.Container, Log: log})
	if err != nil {
		return err
	}
	defer boxes.Close()
	engine, err := claude.New(claude.Options{
		Sandbox: boxes, Command: cfg.ClaudeCommand, BaseURL: cfg.ModelURL, Credential: credential(cfg),
		Proxy: cfg.Proxy, Location: cfg.Location, Log: log,
	})
	if err != nil {
		return err
	}
	defer engine.Close()
	bot, err := discord.New(discord.Options{
		Token: cfg.Discord.Token, GuildID: cfg.Discord.GuildID, APIURL: cfg.Discord.APIURL,
		ManagementChannel: cfg.ManagementChannel, Proxy: cfg.Proxy, Log: log,
	})
	if err != nil {
		return err
	}
	core := orchestrator.New(orchestrator.Options{
		Store: db, Engine: engine, Chat: bot, Workspaces: workspaces, Profiles: profileSet, Log: log,
		Access:        orchestrator.Access(cfg.Access),
		MaxConcurrent: cfg.MaxConcurrentAgents, SilenceLimit: cfg.SilenceLimit, RunLimit: cfg.RunLimit,
		AttachAfter: cfg.AttachAfterCharacters, Grace: grace,
	})

	hasGitRoute := func(agent store.Agent) bool { return agent.Repository != "" }
	features := discord.Features{Audit: audit.Plug(core, db), Consent: consent.Plug(core, db, hasGitRoute)}

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return tendSandbox(ctx, boxes, log) })
	parts.Go(func() error { return core.Run(ctx) })
	parts.Go(func() error { return bot.Run(ctx, core, features) })
	if err := parts.Wait(); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}

func credential(cfg *config.Config) func() gateway.Credential {
	kinds := map[config.CredentialKind]gateway.CredentialKind{
		config.APIKey: gateway.APIKey, config.OAuthToken: gateway.OAuthToken, config.AuthToken: gateway.AuthToken,
	}
	return func() gateway.Credential {
		current := cfg.Credential()
		return gateway.Credential{Kind: kinds[current.Kind], Secret: current.Secret}
	}
}

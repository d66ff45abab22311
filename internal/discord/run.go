package discord

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/discord/ingest"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
)

// A service is what exists only while the bot runs.
type service struct {
	*Bot
	orch        *orchestrator.Orchestrator
	application client.Application
	// joined is closed once the guild and its owner are known, and ready once the guild is set up.
	joined, ready chan struct{}
}

// SuspendUnchecked keeps the stored messages from running until Run has looked whether they were edited or deleted
// while DisClaw was off. It must be called before the orchestrator runs.
func (b *Bot) SuspendUnchecked(ctx context.Context, orch *orchestrator.Orchestrator, queue ingest.Queue) error {
	return b.unchecked.Suspend(ctx, orch, queue)
}

// Run serves the server until ctx ends, and then returns nil. It waits while Discord is away
// or the bot is not invited yet. An error needs the operator, and says what to do.
func (b *Bot) Run(ctx context.Context, orch *orchestrator.Orchestrator, queue ingest.Queue, features commands.Features) error {
	defer b.client.CloseIdleConnections()
	s := &service{Bot: b, orch: orch, joined: make(chan struct{}), ready: make(chan struct{})}
	if err := s.run(ctx, queue, features); ctx.Err() == nil {
		return explainFatal(err)
	}
	return nil
}

func (s *service) run(ctx context.Context, queue ingest.Queue, features commands.Features) error {
	if err := s.retrySetup(ctx, s.checkApplication); err != nil {
		return err
	}
	readers := &readerSync{Bot: s.Bot, orch: s.orch}
	handler := &commands.Handler{
		Features: features, Core: s.orch, Client: s.client, Directory: s.directory, Log: s.log,
		ManagementChannel: s.ManagementChannel, SyncReaders: readers.syncForAdmin, SuggestLimit: s.suggestLimit,
	}
	receiver := &ingest.Receiver{
		Client: s.client, Directory: s.directory, Core: s.orch, Chat: s.Bot, Queue: queue, Unchecked: &s.unchecked, Log: s.log,
		Joined: s.joined, Ready: s.ready, StallLimit: s.stallLimit, Patience: s.patience, MaxBacklog: s.maxBacklog,
		Tasks: features.Task, OnInteraction: handler.Handle, OnChannelDeleted: features.Agents.ChannelGone,
		OnManagementDeleted: func(ctx context.Context) error { return s.retrySetup(ctx, s.replaceManagement) },
	}
	if features.Files != nil {
		receiver.OnAttachments = features.Files.FollowEdit
	}
	handler.ThreadOpening = receiver.ThreadOpening
	identifies := identifyPacer{core: s.orch, log: s.log}

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return receiver.Run(ctx, identifies.wait) })
	parts.Go(func() error { return s.followGuilds(ctx) })
	parts.Go(func() error { s.watchConnection(ctx); return nil })
	parts.Go(func() error {
		select {
		case <-s.ready:
			readers.run(ctx)
		case <-ctx.Done():
		}
		return nil
	})
	return parts.Wait()
}

// retrySetup repeats a step of start-up until it works or only the operator can fix it.
func (s *service) retrySetup(ctx context.Context, step func(context.Context) error) error {
	const key = "setup"
	defer s.orch.ClearStuck(key)
	warn := func(err error, _ time.Duration) {
		s.log.Warn("cannot set up Discord yet; trying again", "error", err)
		s.orch.ReportTry(key, orchestrator.Stuck{
			What: notice.Markdown("Setting up the Discord server"), Why: notice.Markdown("Check the network, the proxy and https://discordstatus.com. The log has the cause."),
		}, err)
	}
	return retry.Policy{Permanent: needsOperator, Notify: warn}.Do(ctx, func() error { return step(ctx) })
}

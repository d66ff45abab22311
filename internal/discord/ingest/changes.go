package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func (r *Receiver) followUpdate(ctx context.Context, m client.Message) error {
	channel, err := r.channel(r.fetching, m.ChannelID)
	if err != nil {
		return err
	}
	agent, err := r.agentAt(ctx, channel.RootID())
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(r.followAttachments(ctx, agent, m), r.applyEdit(ctx, agent, m), r.takeFormerAside(ctx, agent, channel, m))
}

// followAttachments needs no access, as a deletion needs none: it gives the agent nothing.
func (r *Receiver) followAttachments(ctx context.Context, agent store.Agent, m client.Message) error {
	if r.OnAttachments == nil || m.Attachments == nil {
		return nil
	}
	return retryBriefly(ctx, func() error { return r.OnAttachments(ctx, agent, m.ID, r.ownFiles(m)) })
}

func (r *Receiver) applyEdit(ctx context.Context, agent store.Agent, m client.Message) error {
	if m.Edited.IsZero() {
		return nil
	}
	return retryBriefly(ctx, func() error {
		// An edit can change a running turn, so its author must still have access.
		switch err := r.Core.CheckAgent(r.person(m.Author, m.Member), agent); {
		case errors.Is(err, orchestrator.ErrNoAccess):
			r.Log.Info("edit refused", "user", m.Author.ID, "channel", m.ChannelID, "reason", "no access")
			return nil
		case err != nil:
			return err
		}
		if r.opensWithAnother(m) { // A reply's ping does not count here: its author chose that when sending it.
			return r.Core.Cancel(ctx, m.ID, notice.Markdown("An edit addressed the message to another person."))
		}
		return r.Core.Edit(ctx, m.ID, resolveMentions(r.Directory, m.Content, m.Mentions))
	})
}

// cancelDeleted takes the newest first, or stopping one message would start the next.
func (r *Receiver) cancelDeleted(ctx context.Context, ids []string) (err error) {
	for _, id := range slices.Backward(slices.SortedFunc(slices.Values(ids), client.CompareIDs)) {
		err = errors.Join(err, retryBriefly(ctx, func() error { return r.Core.CancelDeleted(ctx, id) }))
	}
	return err
}

// enqueueChange queues the work for an edit or a deletion. If that fails, the agent's messages are checked as after a gap.
func (r *Receiver) enqueueChange(channelID, failure string, follow func(context.Context) error) {
	g := r.gap.Load()
	r.enqueue(channelID, failure, func(ctx context.Context) error {
		err := follow(ctx)
		if channel, known := r.Directory.Channels.Get(channelID); known && err != nil {
			f := r.lockFeed(channel.RootID(), g)
			defer f.mu.Unlock()
			f.needsQueueCheck = true
			r.retryLater(f)
		}
		return err
	})
}

package orchestrator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

const (
	// A message older than staleAfter may no longer be wanted.
	staleAfter = 24 * time.Hour

	runVerb, skipVerb = "run-offered", "skip-offered"
)

// isStale reports whether a message must be offered rather than run: it is old, or the
// installation that this one was restored from may have run it.
func (o *Orchestrator) isStale(ctx context.Context, message store.Message, dueAt time.Time) (bool, error) {
	if message.Origin == store.FromChat {
		if dueAt = message.SentAt; time.Since(dueAt) > staleAfter {
			return true, nil
		}
	}
	if dueAt.IsZero() {
		return false, nil
	}
	restoredAt, err := o.store.RestoredAt(ctx, store.Agent{ID: message.AgentID}, o.startedAt)
	return dueAt.Before(restoredAt), err
}

func offerKey(channelID string) string { return "offer/" + channelID }

// offer keeps one post in a channel that asks about all its offered messages.
func (o *Orchestrator) offer(ctx context.Context, channelID string) error {
	const maxListed, maxText = 5, 80
	offered, err := o.store.Offered(ctx, channelID)
	if err != nil {
		return err
	}
	defer o.outbox.wake(channelID)
	if len(offered) == 0 {
		gone := store.Post{Key: offerKey(channelID), ChannelID: channelID, Content: store.Content{Removed: true}}
		return except(o.store.CloseOffer(ctx, gone, store.Cancel), store.ErrNotFound)
	}
	first := offered[0]
	lines := []notice.Notice{notice.New("I held back %s: over a day old, or from before a restore and perhaps run already.", notice.Counted(len(offered), "message"))}
	if slices.ContainsFunc(offered, func(m store.Message) bool { return m.Origin == store.FromWatch }) {
		lines[0] = notice.New("I held back %s: about files that a preview may have changed, over a day old, or from before a restore and perhaps run already.",
			notice.Counted(len(offered), "message"))
	}
	for _, message := range offered[:min(len(offered), maxListed)] {
		gist := strings.Join(strings.Fields(strings.ReplaceAll(message.Text, "`", "")), " ")
		lines = append(lines, notice.New("- %s ` %s `", notice.In(message.SentAt), notice.Shorten(gist, maxText)))
	}
	if len(offered) > maxListed {
		lines = append(lines, notice.New("- and %d more", len(offered)-maxListed))
	}
	return o.store.PutPost(ctx, store.Post{Key: offerKey(first.ChannelID), ChannelID: channelID, MessageID: first.ID, Content: store.Content{
		Notice: notice.Join("\n", lines...), Footer: "To leave one out, delete it first.",
		Buttons: []store.Button{
			{Label: "Run them", Action: action(runVerb, first.ID), Style: store.Primary},
			{Label: "Skip", Action: action(skipVerb, first.ID)},
		},
	}})
}

// renewOffers makes the offers that a restore or a crash left without a post.
func (o *Orchestrator) renewOffers(ctx context.Context) error {
	if err := o.store.NoteFirstStart(ctx, o.startedAt); err != nil {
		return err
	}
	channelIDs, err := o.store.ChannelsWithOffers(ctx)
	for _, channelID := range channelIDs {
		err = errors.Join(err, o.offer(ctx, channelID))
	}
	return err
}

// closeOffer returns the handler that accepts or cancels a channel's offered messages.
func (o *Orchestrator) closeOffer(transition store.Transition, done string) ButtonHandler {
	return o.onMessage(func(ctx context.Context, by Person, _ store.Agent, first store.Message) error {
		closed := store.Post{Key: offerKey(first.ChannelID), ChannelID: first.ChannelID, MessageID: first.ID}
		closed.Content.Notice = notice.New("The messages that were held back: %s by %s.", done, notice.Text(by.Name))
		defer o.queue.wake()
		defer o.outbox.wake(first.ChannelID)
		return replace(o.store.CloseOffer(ctx, closed, transition), store.ErrNotFound, ErrStale)
	})
}

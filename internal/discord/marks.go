package discord

import (
	"context"
	"slices"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/store"
)

var reactions = map[store.Mark][]string{
	store.MarkWaiting:   {"👀", "⏳"},
	store.MarkSeen:      {"👀"},
	store.MarkDone:      {"✅"},
	store.MarkFailed:    {"❌"},
	store.MarkStopped:   {"⏹️"},
	store.MarkThrottled: {"🛑"},
	store.MarkTooLong:   {"⚠️"},
}

// Mark implements orchestrator.Chat. The new mark comes first, so a message is never without one.
func (b *Bot) Mark(ctx context.Context, place, message string, shown, wanted store.Mark) error {
	err := b.reopening(ctx, place, func() error {
		for _, emoji := range onlyIn(wanted, shown) {
			if err := b.client.React(ctx, place, message, emoji); err != nil {
				return err
			}
		}
		for _, emoji := range onlyIn(shown, wanted) {
			if err := b.client.Unreact(ctx, place, message, emoji); err != nil {
				return err
			}
		}
		return nil
	})
	return explain(unless(err, api.CodeUnknownMessage), toReact)
}

// onlyIn lists the reactions of one mark that the other lacks.
func onlyIn(one, other store.Mark) []string {
	return slices.DeleteFunc(slices.Clone(reactions[one]), func(emoji string) bool { return slices.Contains(reactions[other], emoji) })
}

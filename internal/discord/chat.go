package discord

import (
	"context"
	"errors"
	"time"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/internal/markdown"
	"github.com/disclaw/disclaw/store"
)

// clockSlack covers the error in api.Client.DiscordTime.
const clockSlack = 5 * time.Second

var errNoGuild = errors.New("the bot has not joined a server yet")

var emoji = map[store.Mark]string{store.MarkSeen: "👀", store.MarkDone: "✅", store.MarkFailed: "❌"}

// Split implements orchestrator.Chat.
func (*Bot) Split(text string) []string { return markdown.Split(text) }

// Mark implements orchestrator.Chat. The new mark comes first, so a message is never without one.
func (b *Bot) Mark(ctx context.Context, place, message string, shown, wanted store.Mark) error {
	var err error
	if wanted != store.Unmarked {
		err = b.client.React(ctx, place, message, emoji[wanted])
	}
	if err == nil && shown != store.Unmarked && shown != wanted {
		err = b.client.Unreact(ctx, place, message, emoji[shown])
	}
	return explain(unless(err, api.CodeUnknownMessage), toReact)
}

// Typing implements orchestrator.Chat.
func (b *Bot) Typing(ctx context.Context, place string) error {
	return explain(b.client.Typing(ctx, place), toPost)
}

// idBefore returns an id that is older than anything Discord made after our clock read t.
func (b *Bot) idBefore(t time.Time) string {
	return api.IDAt(b.client.DiscordTime(t).Add(-clockSlack))
}

package discord

import (
	"context"
	"errors"
	"time"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/internal/markdown"
)

// clockSlack covers the error in api.Client.DiscordTime.
const clockSlack = 5 * time.Second

var errNoGuild = errors.New("the bot has not joined a server yet")

// Split implements orchestrator.Chat.
func (*Bot) Split(text string) []string { return markdown.Split(text) }

// Typing implements orchestrator.Chat.
func (b *Bot) Typing(ctx context.Context, place string) error {
	return explain(b.client.Typing(ctx, place), toPost)
}

// reopening repeats work once if it failed because its place is an archived thread.
func (b *Bot) reopening(ctx context.Context, place string, work func() error) error {
	if err := work(); api.CodeOf(err) != api.CodeThreadArchived {
		return err
	}
	if err := b.client.ReopenThread(ctx, place); err != nil {
		return err
	}
	return work()
}

// idBefore returns an id that is older than anything Discord made after our clock read t.
func (b *Bot) idBefore(t time.Time) string {
	return api.IDAt(b.client.DiscordTime(t).Add(-clockSlack))
}

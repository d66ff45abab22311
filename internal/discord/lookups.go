package discord

import (
	"context"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/internal/manage"
	"github.com/disclaw/disclaw/orchestrator"
)

var _ manage.Chat = (*Bot)(nil)

// ManagementChannel implements manage.Chat.
func (b *Bot) ManagementChannel() (string, error) {
	if id := b.management.Load(); id != nil {
		return *id, nil
	}
	return "", orchestrator.Problem("I am still setting up this server. Try again in a moment.")
}

// TextChannels implements manage.Chat.
func (b *Bot) TextChannels(ctx context.Context) (ids []string, err error) {
	guild := b.directory.homeID()
	if guild == "" {
		return nil, errNoGuild
	}
	channels, err := b.client.Channels(ctx, guild)
	for _, channel := range channels {
		if channel.Type == api.ChannelText {
			ids = append(ids, channel.ID)
		}
	}
	return ids, explain(err, toManageChannels)
}

// ChannelIsGone implements manage.Chat.
func (b *Bot) ChannelIsGone(ctx context.Context, id string) (bool, error) {
	return b.client.ChannelIsGone(ctx, id)
}

package discord

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/internal/manage"
	"github.com/disclaw/disclaw/orchestrator"
)

var _ manage.Chat = (*Bot)(nil)

// Ready implements manage.Chat.
func (b *Bot) Ready() bool { return b.Connected() && b.management.Load() != nil }

// ManagementChannel implements manage.Chat.
func (b *Bot) ManagementChannel() (string, error) {
	if id := b.management.Load(); id != nil {
		return *id, nil
	}
	return "", orchestrator.Problem("I am still setting up this server. Try again in a moment.")
}

// TextChannels implements manage.Chat.
func (b *Bot) TextChannels(ctx context.Context) ([]string, error) {
	claims, err := b.ChannelClaims(ctx)
	return slices.Collect(maps.Keys(claims)), err
}

// ChannelClaims implements manage.Chat.
func (b *Bot) ChannelClaims(ctx context.Context) (map[string][]string, error) {
	guild := b.directory.homeID()
	if guild == "" {
		return nil, errNoGuild
	}
	channels, err := b.client.Channels(ctx, guild)
	claims := map[string][]string{}
	for _, channel := range channels {
		if channel.Type != api.ChannelText {
			continue
		}
		claims[channel.ID] = []string{channel.Name}
		if at := strings.LastIndex(channel.Topic, topicMark); at >= 0 {
			claims[channel.ID] = append(claims[channel.ID], channel.Topic[at+len(topicMark):])
		}
	}
	return claims, explain(err, toManageChannels)
}

// ChannelIsGone implements manage.Chat.
func (b *Bot) ChannelIsGone(ctx context.Context, id string) (bool, error) {
	return b.client.ChannelIsGone(ctx, id)
}

// RolesOf returns the roles that a person has now, or orchestrator.ErrNoAccess if they have left.
func (b *Bot) RolesOf(ctx context.Context, personID string) ([]string, error) {
	if personID == orchestrator.Operator().ID { // who has no account
		return nil, nil
	}
	guild := b.directory.homeID()
	if guild == "" {
		return nil, errors.New("the bot has not found its server yet")
	}
	member, err := b.client.Member(ctx, guild, personID)
	if api.CodeOf(err) == api.CodeUnknownMember {
		return nil, orchestrator.ErrNoAccess
	}
	return member.Roles, err
}

package discord

import (
	"context"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/store"
)

// roleLimit leaves room for the agent's name within a topic's 1,024 characters.
const roleLimit = 900

// CreateChannel implements orchestrator.Chat. The topic names the agent, which tells its channel
// from one that merely has the same name.
func (b *Bot) CreateChannel(ctx context.Context, agent store.Agent) (string, error) {
	guild := b.directory.homeID()
	if guild == "" {
		return "", errNoGuild
	}
	wanted := api.Channel{Name: agent.Name, Topic: "DisClaw agent " + agent.Name}
	if role := oneLine(agent.Role); role != "" {
		wanted.Topic = shorten(role, roleLimit) + " · " + wanted.Topic
	}
	channels, err := b.client.Channels(ctx, guild)
	if err != nil {
		return "", explain(err, toManageChannels)
	}
	for _, channel := range channels {
		if channel.Topic == wanted.Topic && api.CompareIDs(channel.ID, b.idBefore(agent.CreatedAt)) > 0 {
			return channel.ID, nil
		}
	}
	channel, err := b.client.CreateChannel(ctx, guild, wanted)
	return channel.ID, explain(err, toManageChannels)
}

// DeleteChannel implements orchestrator.Chat.
func (b *Bot) DeleteChannel(ctx context.Context, id string) error {
	return explain(unless(b.client.DeleteChannel(ctx, id), api.CodeUnknownChannel), toManageChannels)
}

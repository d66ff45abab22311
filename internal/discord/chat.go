package discord

import (
	"context"
	"errors"
	"time"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/internal/markdown"
	"github.com/disclaw/disclaw/store"
)

const (
	// roleLimit leaves room for the agent's name within a topic's 1,024 characters.
	roleLimit = 900
	// clockSlack covers the error in api.Client.DiscordTime.
	clockSlack = 5 * time.Second
)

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

// idBefore returns an id that is older than anything Discord made after our clock read t.
func (b *Bot) idBefore(t time.Time) string {
	return api.IDAt(b.client.DiscordTime(t).Add(-clockSlack))
}

package discord

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/orchestrator"
)

const (
	// roleLimit leaves room for the agent's name within a topic's 1,024 characters.
	roleLimit    = 900
	categoryName = "DisClaw agents"
	// topicMark and the agent's name end the topic of its channel.
	topicMark = "DisClaw agent "
)

// CreateChannel implements orchestrator.Chat. The topic names the agent, which tells its channel
// from one that merely has the same name.
func (b *Bot) CreateChannel(ctx context.Context, request orchestrator.Channel) (string, error) {
	guild, agent := b.directory.homeID(), request.Agent
	if guild == "" {
		return "", errNoGuild
	}
	wanted := api.Channel{Name: agent.Name, Topic: topicMark + agent.Name}
	if role := oneLine(agent.Role); role != "" {
		wanted.Topic = shorten(role, roleLimit) + " · " + wanted.Topic
	}
	channels, err := b.client.Channels(ctx, guild)
	if err != nil {
		return "", explain(err, toManageChannels)
	}
	if id := b.madeFor(agent.Name, agent.CreatedAt, channels); id != "" {
		return id, nil
	}
	if agent.Private {
		if wanted.Overwrites, _, err = b.overwriteChanges(ctx, nil, request.Readers); err != nil {
			return "", explain(err, toManageChannels)
		}
		if len(wanted.Overwrites) > api.MaxOverwrites {
			return "", orchestrator.Problem("More users and roles have access than a private channel can list. Grant access to a role in place of its users.")
		}
	}
	if wanted.ParentID, err = b.categoryWithRoom(ctx, request.Memory, guild, channels); err != nil {
		return "", explain(err, toManageChannels)
	}
	channel, err := b.client.CreateChannel(ctx, guild, wanted)
	return channel.ID, explain(err, toManageChannels)
}

// FindChannel implements manage.Chat.
func (b *Bot) FindChannel(ctx context.Context, agent string, since time.Time) (string, error) {
	channels, err := b.client.Channels(ctx, b.directory.homeID())
	return b.madeFor(agent, since, channels), err
}

func (b *Bot) madeFor(agent string, since time.Time, channels []api.Channel) string {
	for _, channel := range channels {
		if strings.HasSuffix(channel.Topic, topicMark+agent) && api.CompareIDs(channel.ID, b.idBefore(since)) > 0 {
			return channel.ID
		}
	}
	return ""
}

// categoryWithRoom finds or makes a category for one more agent. Its id is kept, so it may be renamed.
func (b *Bot) categoryWithRoom(ctx context.Context, memory orchestrator.Memory, guild string, channels []api.Channel) (string, error) {
	held := map[string]int{}
	for _, channel := range channels {
		held[channel.ParentID]++
	}
	for number := 1; ; number++ {
		key, category := fmt.Sprintf("discord/category/%s/%d", guild, number), api.Channel{Type: api.ChannelCategory, Name: categoryName}
		if number > 1 {
			category.Name += fmt.Sprint(" ", number)
		}
		known, err := memory.Recall(ctx, key)
		if err != nil {
			return "", err
		}
		at := slices.IndexFunc(channels, func(c api.Channel) bool { return c.ID == known })
		if at < 0 {
			at = slices.IndexFunc(channels, func(c api.Channel) bool { return c.Type == category.Type && strings.EqualFold(c.Name, category.Name) })
		}
		if at >= 0 {
			category = channels[at]
		} else if category, err = b.client.CreateChannel(ctx, guild, category); err != nil {
			return "", err
		}
		if category.ID != known {
			if err := memory.Remember(ctx, key, category.ID); err != nil {
				return "", err
			}
		}
		if held[category.ID] < api.MaxInCategory {
			return category.ID, nil
		}
	}
}

// DeleteChannel implements orchestrator.Chat.
func (b *Bot) DeleteChannel(ctx context.Context, id string) error {
	return explain(unless(b.client.DeleteChannel(ctx, id), api.CodeUnknownChannel), toManageChannels)
}

package discord

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
)

const (
	// roleLimit leaves room for the agent's name within a topic's 1,024 characters.
	roleLimit    = 900
	categoryName = "DisClaw agents"
	// topicLabel and the agent's name end the topic of its channel.
	topicLabel = "DisClaw agent "
)

// CreateChannel implements orchestrator.Chat. The topic names the agent, so that another channel
// with the same name is not taken for the agent's.
func (b *Bot) CreateChannel(ctx context.Context, request orchestrator.Channel) (string, error) {
	guild, err := b.readGuild(ctx)
	if err != nil {
		return "", render.Explain(err, client.ToManageChannels)
	}
	channel := b.findAgentChannel(request.Agent.Name, request.Agent.CreatedAt, guild.channels)
	if channel.ID == "" {
		if channel, err = guild.createChannel(ctx, request); err != nil {
			return "", render.Explain(err, client.ToManageChannels)
		}
	}
	record := recordOf(channel)
	if slices.Contains(request.Readers, orchestrator.Everyone) && len(guild.viewRules(channel.ParentID)) > 0 {
		record = channelRecord{Managed: true} // Its overwrites are the category's, so they count as a person's.
	}
	return channel.ID, record.save(ctx, request.Memory, recordKey(request.Agent, channel.ID))
}

func (g *guildState) createChannel(ctx context.Context, request orchestrator.Channel) (client.Channel, error) {
	overwrites, complete, err := g.newOverwrites(ctx, request.Readers)
	if err != nil {
		return client.Channel{}, err
	}
	if !complete && !g.mayManageRoles() {
		return client.Channel{}, orchestrator.Problem("More users and roles have access than a new channel can list. " +
			"Give the bot Manage Roles, or grant access to a role in place of its users.")
	}
	category, hidden, err := g.categoryWithRoom(ctx, request.Memory)
	if err != nil {
		return client.Channel{}, err
	}
	// A grant to everyone does not undo what a person has set on the category.
	if rules := g.viewRules(category); len(rules) > 0 && slices.Contains(request.Readers, orchestrator.Everyone) {
		overwrites = append([]discordgo.PermissionOverwrite{g.ownOverwrite()}, rules...)
	}
	agent := request.Agent
	wanted := client.Channel{Name: agent.Name, Topic: topicLabel + agent.Name, ParentID: category, Overwrites: overwrites}
	if role := render.OneLine(agent.Role); role != "" {
		wanted.Topic = notice.Shorten(role, roleLimit) + " · " + wanted.Topic
	}
	channel, err := g.client.CreateChannel(ctx, g.ID, wanted)
	if client.IsRefused(err) && hidden {
		wanted.ParentID = ""
		return g.client.CreateChannel(ctx, g.ID, wanted)
	}
	return channel, err
}

// viewRules returns what a category says about who, other than the bot, may view it.
func (g *guildState) viewRules(categoryID string) (rules []discordgo.PermissionOverwrite) {
	category, _ := g.channel(categoryID)
	for _, o := range category.Overwrites {
		if o.Allow, o.Deny = o.Allow&viewChannel, o.Deny&viewChannel; o.Allow|o.Deny != 0 && !g.isBot(o.ID) {
			rules = append(rules, o)
		}
	}
	return rules
}

// FindChannel implements agents.Chat.
func (b *Bot) FindChannel(ctx context.Context, agent string, since time.Time) (string, error) {
	channels, err := b.client.Channels(ctx, b.directory.GuildID())
	return b.findAgentChannel(agent, since, channels).ID, err
}

func (b *Bot) findAgentChannel(agent string, since time.Time, channels []client.Channel) client.Channel {
	for _, channel := range channels {
		if strings.HasSuffix(channel.Topic, topicLabel+agent) && client.CompareIDs(channel.ID, b.idBefore(since)) > 0 {
			return channel
		}
	}
	return client.Channel{}
}

// categoryWithRoom finds or makes a category for one more agent. Its id is kept, so it may be renamed.
// Its permissions are never changed, since Discord would pass that on to channels that are not ours.
func (g *guildState) categoryWithRoom(ctx context.Context, memory orchestrator.Memory) (id string, hidden bool, err error) {
	held := map[string]int{}
	for _, channel := range g.channels {
		held[channel.ParentID]++
	}
	for number := 1; ; number++ {
		key, wanted := fmt.Sprintf("discord/category/%s/%d", g.ID, number), client.Channel{Type: discordgo.ChannelTypeGuildCategory, Name: categoryName}
		if number > 1 {
			wanted.Name += fmt.Sprint(" ", number)
		}
		category, hidden, err := g.findOrCreate(ctx, memory, key, wanted, func() (client.Channel, error) { return g.client.CreateChannel(ctx, g.ID, wanted) })
		if err != nil || held[category.ID] < client.MaxInCategory {
			return category.ID, hidden, err
		}
	}
}

// HasMessages implements orchestrator.Chat.
func (b *Bot) HasMessages(ctx context.Context, id string) (bool, error) {
	channel, err := b.client.Channel(ctx, id)
	return channel.LastMessageID != "", client.Ignore(err, discordgo.ErrCodeUnknownChannel)
}

// DeleteChannel implements orchestrator.Chat.
func (b *Bot) DeleteChannel(ctx context.Context, id string) error {
	return render.Explain(client.Ignore(b.client.DeleteChannel(ctx, id), discordgo.ErrCodeUnknownChannel), client.ToManageChannels)
}

// CreateThread makes a public thread in an agent's channel, and returns its id.
func (b *Bot) CreateThread(ctx context.Context, channelID, subject string) (string, error) {
	thread, err := b.client.CreateThread(ctx, channelID, render.Label(subject, client.ThreadNameLimit))
	return thread.ID, render.Explain(err, discordgo.PermissionCreatePublicThreads)
}

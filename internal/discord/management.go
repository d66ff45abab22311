package discord

import (
	"context"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/store"
)

const managementTopic = "Make and manage agents here. Type / to see the commands."

// openManagement finds or makes the management channel, and greets there once.
func (s *service) openManagement(ctx context.Context, guild *guildState) (client.Channel, error) {
	// Discord would rewrite the name like this, and the next start would not find it.
	name := strings.ToLower(strings.Join(strings.Fields(strings.TrimPrefix(s.managementName, "#")), "-"))
	// The key holds the configured name: a renamed channel is still used, but a changed setting picks another.
	key := "discord/management/" + guild.ID + "/" + name
	like := client.Channel{Type: discordgo.ChannelTypeGuildText, Name: name}
	channel, _, err := guild.findOrCreate(ctx, s.orch, key, like, func() (client.Channel, error) { return s.createManagement(ctx, guild, name) })
	if err != nil {
		return client.Channel{}, err
	}
	s.orch.SetManagementChannel(channel.ID)
	s.management.Store(&channel.ID)
	greeting := "**DisClaw is here.** Each agent gets a channel and a workspace of its own. Make one with `/new-agent`, or see `/help`."
	return channel, s.orch.Announce(ctx, "greeting/"+channel.ID, channel.ID, store.Content{Text: greeting})
}

func (s *service) createManagement(ctx context.Context, guild *guildState, name string) (client.Channel, error) {
	admins, err := s.orch.Admins()
	if err != nil {
		return client.Channel{}, err
	}
	// Admins beyond the limit are let in afterwards, or named in a notice.
	overwrites, _, err := guild.newOverwrites(ctx, admins)
	if err != nil {
		return client.Channel{}, err
	}
	channel, err := s.client.CreateChannel(ctx, guild.ID, client.Channel{Name: name, Topic: managementTopic, Overwrites: overwrites})
	if err != nil {
		return client.Channel{}, err
	}
	return channel, recordOf(channel).save(ctx, s.orch, recordKey(store.Agent{}, channel.ID))
}

// replaceManagement makes a new management channel after the old one was deleted.
func (s *service) replaceManagement(ctx context.Context) error {
	guild, err := s.readGuild(ctx)
	if err != nil {
		return render.Explain(err, client.ToManageChannels)
	}
	channel, err := s.openManagement(ctx, guild)
	if err != nil {
		return render.Explain(err, client.ToManageChannels)
	}
	s.orch.ReadersChanged()
	s.log.Info("the management channel was deleted, and has been made again", "channel", "#"+channel.Name)
	return nil
}

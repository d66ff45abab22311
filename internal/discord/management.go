package discord

import (
	"context"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/store"
)

const managementTopic = "Make and manage agents here. Type / to see the commands."

// openManagement finds or makes the management channel, and greets there once.
func (s *service) openManagement(ctx context.Context, guild string) (api.Channel, error) {
	// Discord would rewrite the name like this, and the next start would not find it.
	name := strings.ToLower(strings.Join(strings.Fields(strings.TrimPrefix(s.managementName, "#")), "-"))
	// The id is kept by name: renaming the channel keeps it, changing the setting moves on.
	key := "discord/management/" + guild + "/" + name
	known, err := s.orch.Recall(ctx, key)
	if err != nil {
		return api.Channel{}, err
	}
	channels, err := s.client.Channels(ctx, guild)
	if err != nil {
		return api.Channel{}, err
	}
	at := slices.IndexFunc(channels, func(c api.Channel) bool { return c.ID == known })
	if at < 0 {
		at = slices.IndexFunc(channels, func(c api.Channel) bool { return c.Type == api.ChannelText && c.Name == name })
	}
	var channel api.Channel
	if at >= 0 {
		channel = channels[at]
	} else if channel, err = s.client.CreateChannel(ctx, guild, api.Channel{Name: name, Topic: managementTopic}); err != nil {
		return api.Channel{}, err
	}
	if err := s.orch.Remember(ctx, key, channel.ID); err != nil {
		return api.Channel{}, err
	}
	s.orch.SetOffice(channel.ID)
	s.management.Store(&channel.ID)
	greeting := "**DisClaw is here.** Each agent gets a channel and a workspace of its own. Make one with `/new-agent`, or see `/help`."
	return channel, s.orch.Announce(ctx, "greeting/"+channel.ID, channel.ID, store.Content{Text: greeting})
}

// replaceManagement makes a new management channel after the old one was deleted.
func (s *service) replaceManagement(ctx context.Context) error {
	channel, err := s.openManagement(ctx, s.directory.homeID())
	if err != nil {
		return explain(err, toManageChannels)
	}
	s.log.Info("the management channel was deleted, and has been made again", "channel", "#"+channel.Name)
	return nil
}

// pointToCommands answers plain text in the management channel, where no agent listens.
func (s *service) pointToCommands(ctx context.Context, m api.Message) error {
	if err := s.orch.CheckMember(s.person(m.Author, m.Member)); err != nil {
		s.log.Info("message refused", "user", m.Author.ID, "channel", m.ChannelID, "reason", err)
		return nil
	}
	text := "No agent listens here. Write in an agent's channel, make one with `/new-agent`, or see `/help`."
	return s.orch.Announce(ctx, "pointer/"+m.ID, m.ChannelID, store.Content{Text: text, ReplyTo: m.ID})
}

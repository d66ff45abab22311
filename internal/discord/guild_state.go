package discord

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const viewChannel = discordgo.PermissionViewChannel

// A guildState is the server as Discord described it a moment ago.
type guildState struct {
	client.Guild
	// channels are only those that the bot can see.
	channels    []client.Channel
	client      *client.Client
	application client.Application
	bot         client.Member
	// members has the answers so far to whether a user is in the server.
	members map[string]bool
}

// readGuild uses REST, since channels are also made while the gateway is away.
func (b *Bot) readGuild(ctx context.Context) (*guildState, error) {
	guildID := b.directory.GuildID()
	if guildID == "" {
		return nil, errNoGuild
	}
	bot, err := b.client.SelfMember(ctx, guildID)
	if err != nil {
		return nil, err
	}
	g := &guildState{client: b.client, bot: bot, members: map[string]bool{bot.User.ID: true}}
	if g.application, err = b.client.Application(ctx); err != nil {
		return nil, err
	}
	b.directory.SetApplication(g.application)
	if g.channels, err = b.client.Channels(ctx, guildID); err != nil {
		return nil, err
	}
	g.Guild, err = b.client.Guild(ctx, guildID) // last, so that the owner which start-up stores is fresh
	return g, err
}

func (g *guildState) mayManageRoles() bool {
	return g.PermissionsOf(g.bot)&discordgo.PermissionManageRoles != 0
}

// isBot reports whether an id is that of the bot, or of the role that its invite made.
func (g *guildState) isBot(id string) bool {
	role, _ := g.Role(id)
	return id == g.bot.User.ID || role.Managed && slices.Contains(g.bot.Roles, id)
}

func (g *guildState) channel(id string) (channel client.Channel, listed bool) {
	if at := slices.IndexFunc(g.channels, func(c client.Channel) bool { return c.ID == id }); at >= 0 {
		return g.channels[at], true
	}
	return channel, false
}

// findOrCreate returns the channel whose id is kept under key or, if that is gone, one with the type and name of like.
// If there is none, it calls create. For a channel that is hidden from the bot it returns like, with the kept id.
func (g *guildState) findOrCreate(ctx context.Context, memory orchestrator.Memory, key string, like client.Channel,
	create func() (client.Channel, error),
) (channel client.Channel, hidden bool, err error) {
	known, err := memory.Fact(ctx, key)
	if channel, listed := g.channel(known); listed || err != nil {
		return channel, false, err
	}
	if known != "" {
		if gone, err := g.client.ChannelIsGone(ctx, known); err != nil || !gone {
			like.ID = known
			return like, true, err
		}
	}
	isLike := func(c client.Channel) bool { return c.Type == like.Type && strings.EqualFold(c.Name, like.Name) }
	if at := slices.IndexFunc(g.channels, isLike); at >= 0 {
		channel = g.channels[at]
	} else if channel, err = create(); err != nil {
		return channel, false, err
	}
	return channel, false, memory.SetFact(ctx, key, channel.ID)
}

// resolve turns a Channel's Readers into ids, of which the bot's comes first. open is set if
// everyone is a reader.
func (g *guildState) resolve(readers []string) (ids []string, open bool) {
	ids = []string{g.bot.User.ID}
	if slices.Contains(readers, store.Owners) {
		readers = slices.Concat([]string{g.OwnerID}, g.application.Owners(), readers)
	}
	seen := map[string]bool{g.bot.User.ID: true, store.Owners: true, g.ID: true} // the guild's id is @everyone's
	for _, id := range readers {
		if id == orchestrator.Everyone {
			open = true
		} else if !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids, open
}

// overwriteFor returns an empty overwrite for a role or a user. exists is false for a role that was
// deleted, and for a user who is not in the server.
func (g *guildState) overwriteFor(ctx context.Context, id string) (o discordgo.PermissionOverwrite, exists bool, err error) {
	if _, isRole := g.Role(id); isRole {
		return discordgo.PermissionOverwrite{ID: id, Type: discordgo.PermissionOverwriteTypeRole}, true, nil
	}
	if _, asked := g.members[id]; !asked {
		_, err := g.client.Member(ctx, g.ID, id)
		if err != nil && client.StatusOf(err) != http.StatusNotFound {
			return o, false, err
		}
		g.members[id] = err == nil
	}
	return discordgo.PermissionOverwrite{ID: id, Type: discordgo.PermissionOverwriteTypeMember}, g.members[id], nil
}

// ownOverwrite keeps the bot in a closed channel, whatever becomes of its roles.
func (g *guildState) ownOverwrite() discordgo.PermissionOverwrite {
	return discordgo.PermissionOverwrite{ID: g.bot.User.ID, Type: discordgo.PermissionOverwriteTypeMember, Allow: viewChannel}
}

// newOverwrites returns those of a new channel. They use no bit but View Channel, which the bot may
// set without Manage Roles. complete is false if some readers did not fit in one request.
func (g *guildState) newOverwrites(ctx context.Context, readers []string) (overwrites []discordgo.PermissionOverwrite, complete bool, err error) {
	ids, open := g.resolve(readers)
	if !open {
		overwrites = append(overwrites, discordgo.PermissionOverwrite{ID: g.ID, Type: discordgo.PermissionOverwriteTypeRole, Deny: viewChannel})
	}
	for _, id := range ids {
		switch o, exists, err := g.overwriteFor(ctx, id); {
		case err != nil:
			return nil, false, err
		case exists && len(overwrites) == client.MaxOverwrites:
			return overwrites, open, nil
		case exists:
			o.Allow = viewChannel
			overwrites = append(overwrites, o)
		}
	}
	return overwrites, true, nil
}

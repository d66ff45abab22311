package discord

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/internal/markdown"
	"github.com/disclaw/disclaw/store"
)

const mostPings = 10

// An audience is those whom a post pings.
type audience struct {
	ids []string
	// roles are all of the guild's. Any other id is a user's.
	roles []api.Role
}

// audienceOf resolves Content.Ping. It asks Discord, since posts go out without the gateway too.
func (b *Bot) audienceOf(ctx context.Context, ping []string) (audience, error) {
	if len(ping) == 0 {
		return audience{}, nil
	}
	home := b.directory.homeID()
	if home == "" {
		return audience{}, errNoGuild
	}
	guild, err := b.client.Guild(ctx, home)
	if err != nil {
		return audience{}, err
	}
	if slices.Contains(ping, store.Owners) {
		application, err := b.client.Application(ctx)
		if err != nil {
			return audience{}, err
		}
		ping = slices.Concat(ping, []string{guild.OwnerID}, application.Owners())
	}
	a := audience{roles: guild.Roles}
	for _, id := range ping {
		_, notAnID := strconv.ParseUint(id, 10, 63)
		// The role with the guild's own id is @everyone.
		if notAnID == nil && id != guild.ID && !slices.Contains(a.ids, id) && len(a.ids) < mostPings {
			a.ids = append(a.ids, id)
		}
	}
	return a, nil
}

// mentionIn adds as many mentions as fit. They lead, where no open code fence can swallow them.
func (a audience) mentionIn(draft *api.Draft) {
	var mentions []string
	room := api.MessageLimit - markdown.Length(draft.Content)
	for _, id := range a.ids {
		mention, allowed := "<@"+id+">", &draft.Users
		if slices.ContainsFunc(a.roles, func(role api.Role) bool { return role.ID == id }) {
			mention, allowed = "<@&"+id+">", &draft.Roles
		}
		if room -= len(mention) + 1; room < 0 {
			break
		}
		mentions, *allowed = append(mentions, mention), append(*allowed, id)
	}
	if len(mentions) > 0 {
		draft.Content = strings.Join(mentions, " ") + "\n" + draft.Content
	}
}

package discord

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// SetReaders implements orchestrator.Chat. Readers are removed before any is added.
func (b *Bot) SetReaders(ctx context.Context, request orchestrator.Channel) error {
	guild, id := b.directory.homeID(), request.Agent.ChannelID
	if guild == "" {
		return errNoGuild
	}
	channels, err := b.client.Channels(ctx, guild)
	at := slices.IndexFunc(channels, func(c api.Channel) bool { return c.ID == id })
	if at < 0 {
		return explain(err, toManageChannels) // nobody reads a channel that is gone
	}
	put, remove, err := b.overwriteChanges(ctx, channels[at].Overwrites, request.Readers)
	if err != nil {
		return explain(err, toManageChannels)
	}
	for err == nil && len(remove) > 0 {
		if err = b.client.DeleteOverwrite(ctx, id, remove[0].ID); err == nil {
			remove = remove[1:]
		}
	}
	for err == nil && len(put) > 0 {
		if err = b.client.PutOverwrite(ctx, id, put[0]); err == nil {
			put = put[1:]
		}
	}
	if _, refused := api.Refusal(err); !refused {
		return err
	}
	cause := "The bot lacks Manage Roles there. Give its role that and repeat this command, or do it by hand."
	if api.CodeOf(err) != api.CodeMissingPermissions {
		cause = orchestrator.Explain(explain(err, toManageChannels))
	}
	return fmt.Errorf("%w: %w", orchestrator.Problemf("I could not change who can read <#%s>. %s Under Edit Channel, Permissions: %s.",
		id, cause, byHand(guild, put, remove)), err)
}

func byHand(guild string, put, remove []api.Overwrite) string {
	var steps []string
	for _, o := range remove {
		steps = append(steps, "remove "+mention(o.ID, o.Type == api.OverwriteRole)+", who **can still read it**")
	}
	for _, o := range put {
		if o.ID == guild {
			steps = append(steps, "switch on Private Channel, as **everyone can read it**")
		} else {
			steps = append(steps, "add "+mention(o.ID, o.Type == api.OverwriteRole)+", who cannot see it yet")
		}
	}
	return strings.Join(steps, "; ")
}

func mention(id string, isRole bool) string {
	if isRole {
		return "<@&" + id + ">"
	}
	return "<@" + id + ">"
}

func hasRole(guild api.Guild, id string) bool {
	return slices.ContainsFunc(guild.Roles, func(role api.Role) bool { return role.ID == id })
}

// overwriteChanges works out what leaves a channel visible only to readers and the bot. It touches
// no bit but View Channel, which the bot holds and so may set when it makes a channel.
func (b *Bot) overwriteChanges(ctx context.Context, have []api.Overwrite, readers []string) (put, remove []api.Overwrite, err error) {
	guild, err := b.client.Guild(ctx, b.directory.homeID())
	if err != nil {
		return nil, nil, err
	}
	if readers, err = b.readerIDs(ctx, guild, readers); err != nil {
		return nil, nil, err
	}
	current := map[string]api.Overwrite{}
	for _, o := range have {
		current[o.ID] = o
		if o.Allow&viewChannel != 0 && o.ID != guild.ID && !slices.Contains(readers, o.ID) {
			remove = append(remove, o)
		}
	}
	for _, id := range readers {
		o := current[id]
		if (o.Allow|o.Deny)&viewChannel != 0 {
			continue // a moderator's denial stands
		}
		if !hasRole(guild, id) {
			_, err := b.client.Member(ctx, guild.ID, id)
			if refusal, ok := api.Refusal(err); ok && refusal.Status == http.StatusNotFound {
				continue // a user who is not in the server, or a role that was deleted
			} else if err != nil {
				return nil, nil, err
			}
			o.Type = api.OverwriteMember
		}
		o.ID, o.Allow = id, o.Allow|viewChannel
		put = append(put, o)
	}
	// Last, so that the bot has let itself in by then.
	if all := current[guild.ID]; all.Deny&viewChannel == 0 || all.Allow&viewChannel != 0 {
		put = append(put, api.Overwrite{ID: guild.ID, Type: api.OverwriteRole, Allow: all.Allow &^ viewChannel, Deny: all.Deny | viewChannel})
	}
	return put, remove, nil
}

// readerIDs adds the bot and spells out the owners. The role with the guild's id is @everyone.
func (b *Bot) readerIDs(ctx context.Context, guild api.Guild, readers []string) ([]string, error) {
	self, err := b.self(ctx)
	if err != nil {
		return nil, err
	}
	ids := append([]string{self}, readers...)
	if slices.Contains(readers, store.Owners) {
		application, err := b.client.Application(ctx)
		if err != nil {
			return nil, err
		}
		ids = slices.Concat(ids, []string{guild.OwnerID}, application.Owners())
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == store.Owners || id == guild.ID }), nil
}

package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/bwmarrin/discordgo"
)

// Channels lists a guild's channels, without threads.
func (c *Client) Channels(ctx context.Context, guild string) ([]Channel, error) {
	return call[[]Channel](ctx, c, http.MethodGet, "/guilds/"+guild+"/channels", nil)
}

// CreateChannel makes a channel. Discord may rewrite its name.
func (c *Client) CreateChannel(ctx context.Context, guild string, channel Channel) (Channel, error) {
	return call[Channel](ctx, c, http.MethodPost, "/guilds/"+guild+"/channels", channel)
}

// DeleteChannel deletes a channel and all that was said in it.
func (c *Client) DeleteChannel(ctx context.Context, channel string) error {
	return c.send(ctx, http.MethodDelete, "/channels/"+channel, nil)
}

// ChannelIsGone is true only if Discord says that there is no such channel. One that is hidden
// from the bot is still there.
func (c *Client) ChannelIsGone(ctx context.Context, channel string) (bool, error) {
	_, err := c.Channel(ctx, channel)
	if refusal, refused := Refusal(err); refused {
		return refusal.Code == discordgo.ErrCodeUnknownChannel, nil
	}
	return false, err
}

// PutOverwrite adds or replaces an overwrite. It takes Manage Roles.
func (c *Client) PutOverwrite(ctx context.Context, channel string, overwrite discordgo.PermissionOverwrite) error {
	return c.send(ctx, http.MethodPut, "/channels/"+channel+"/permissions/"+overwrite.ID, overwrite)
}

// DeleteOverwrite removes a role's or a member's overwrite. It takes Manage Roles.
func (c *Client) DeleteOverwrite(ctx context.Context, channel, id string) error {
	return c.send(ctx, http.MethodDelete, "/channels/"+channel+"/permissions/"+id, nil)
}

// Channel returns a channel or a thread, archived or not.
func (c *Client) Channel(ctx context.Context, id string) (Channel, error) {
	return call[Channel](ctx, c, http.MethodGet, "/channels/"+id, nil)
}

// ActiveThreads lists the threads of a guild that are not archived.
func (c *Client) ActiveThreads(ctx context.Context, guild string) ([]Channel, error) {
	list, err := call[struct {
		Threads []Channel `json:"threads"`
	}](ctx, c, http.MethodGet, "/guilds/"+guild+"/threads/active", nil)
	return list.Threads, err
}

// An ArchivePage lists archived threads.
type ArchivePage struct {
	Threads []Channel `json:"threads"`
	HasMore bool      `json:"has_more"`
}

// PublicArchive returns the page of a channel's public threads that follows last, which is zero
// for the first page. The most recently archived come first.
func (c *Client) PublicArchive(ctx context.Context, channel string, last Channel) (ArchivePage, error) {
	var before string
	if at := last.Thread.ArchivedAt; !at.IsZero() {
		before = at.UTC().Format(time.RFC3339Nano)
	}
	return c.archive(ctx, "/channels/"+channel+"/threads/archived/public", before)
}

// PrivateArchive is like PublicArchive for the private threads that the bot has joined, but the
// most recently created come first. To list the others would take Manage Threads.
func (c *Client) PrivateArchive(ctx context.Context, channel string, last Channel) (ArchivePage, error) {
	return c.archive(ctx, "/channels/"+channel+"/users/@me/threads/archived/private", last.ID)
}

func (c *Client) archive(ctx context.Context, path, before string) (ArchivePage, error) {
	query := url.Values{"limit": {"100"}}
	if before != "" {
		query.Set("before", before)
	}
	return call[ArchivePage](ctx, c, http.MethodGet, path+"?"+query.Encode(), nil)
}

// ThreadNameLimit is Discord's.
const ThreadNameLimit = 100

// CreateThread makes a public thread that grows from no message.
func (c *Client) CreateThread(ctx context.Context, channel, name string) (Channel, error) {
	return call[Channel](ctx, c, http.MethodPost, "/channels/"+channel+"/threads", struct {
		Name string                `json:"name"`
		Type discordgo.ChannelType `json:"type"`
	}{name, discordgo.ChannelTypeGuildPublicThread})
}

// CreateThreadFrom makes a public thread that grows from a message.
func (c *Client) CreateThreadFrom(ctx context.Context, channel, message, name string) (Channel, error) {
	return call[Channel](ctx, c, http.MethodPost, "/channels/"+channel+"/messages/"+message+"/threads", struct {
		Name string `json:"name"`
	}{name})
}

// ReopenThread takes a thread out of the archive, and returns it.
func (c *Client) ReopenThread(ctx context.Context, id string) (Channel, error) {
	return call[Channel](ctx, c, http.MethodPatch, "/channels/"+id, struct {
		Archived bool `json:"archived"`
	}{})
}

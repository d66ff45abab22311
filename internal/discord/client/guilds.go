package client

import (
	"context"
	"net/http"

	"github.com/bwmarrin/discordgo"
)

// Application returns the bot's application.
func (c *Client) Application(ctx context.Context) (Application, error) {
	return call[Application](ctx, c, http.MethodGet, "/applications/@me", nil)
}

// Guilds lists the first 200 guilds that the bot is in, with only their ids and names.
func (c *Client) Guilds(ctx context.Context) ([]Guild, error) {
	return call[[]Guild](ctx, c, http.MethodGet, "/users/@me/guilds", nil)
}

// Guild returns a guild with its roles.
func (c *Client) Guild(ctx context.Context, guild string) (Guild, error) {
	return call[Guild](ctx, c, http.MethodGet, "/guilds/"+guild, nil)
}

// Member returns a user's membership of a guild.
func (c *Client) Member(ctx context.Context, guild, user string) (Member, error) {
	return call[Member](ctx, c, http.MethodGet, "/guilds/"+guild+"/members/"+user, nil)
}

// Self returns the bot's account. It asks Discord only once.
func (c *Client) Self(ctx context.Context) (discordgo.User, error) {
	if self := c.self.Load(); self != nil {
		return *self, nil
	}
	self, err := call[discordgo.User](ctx, c, http.MethodGet, "/users/@me", nil)
	if err == nil {
		c.self.Store(&self)
	}
	return self, err
}

// IsSelf reports whether a user is the bot. It is false until Self has succeeded.
func (c *Client) IsSelf(user discordgo.User) bool {
	self := c.self.Load()
	return self != nil && self.ID == user.ID
}

// SelfMember returns the bot's membership of a guild.
func (c *Client) SelfMember(ctx context.Context, guild string) (Member, error) {
	self, err := c.Self(ctx)
	if err != nil {
		return Member{}, err
	}
	return c.Member(ctx, guild, self.ID)
}

package discord

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/store"
)

// TestChannelName and testChannelTopic together mark the temporary channel of `doctor --live`.
const (
	TestChannelName  = "disclaw-live-check"
	testChannelTopic = "Made by disclaw doctor --live, which removes it again."
)

const errNotDelivered = setupError("Discord's gateway did not deliver the message. " +
	"Check that the proxy and the firewall let a WebSocket through to gateway.discord.gg")

// CreateTestChannel makes a channel that only the bot sees. It is in no category, so that it leaves none behind.
func (b *Bot) CreateTestChannel(ctx context.Context) (id string, err error) {
	guild, err := b.testGuild(ctx)
	if err != nil {
		return "", err
	}
	self, err := b.client.Self(ctx)
	if err != nil {
		return "", explainCheck(err)
	}
	channel, err := b.client.CreateChannel(ctx, guild, client.Channel{Name: TestChannelName, Topic: testChannelTopic, Overwrites: []discordgo.PermissionOverwrite{
		{ID: self.ID, Type: discordgo.PermissionOverwriteTypeMember, Allow: viewChannel},
		{ID: guild, Type: discordgo.PermissionOverwriteTypeRole, Deny: viewChannel},
	}})
	return channel.ID, explainTest(err, client.ToManageChannels)
}

// RemoveTestChannels looks them up in the server, so it also finds one whose creation got no answer.
func (b *Bot) RemoveTestChannels(ctx context.Context) (removed int, err error) {
	defer b.client.CloseIdleConnections()
	guild, err := b.testGuild(ctx)
	if err != nil {
		return 0, err
	}
	err = client.Retry.Do(ctx, func() error {
		channels, err := b.client.Channels(ctx, guild)
		for _, channel := range channels {
			if channel.Name != TestChannelName || channel.Topic != testChannelTopic {
				continue
			}
			if err := client.Ignore(b.client.DeleteChannel(ctx, channel.ID), discordgo.ErrCodeUnknownChannel); err != nil {
				return err
			}
			removed++
		}
		return err
	})
	return removed, explainTest(err, client.ToManageChannels)
}

// testGuild finds the server without a gateway session.
func (b *Bot) testGuild(ctx context.Context) (string, error) {
	if b.directory.GuildID() == "" {
		if _, faults := b.Check(ctx); len(faults) > 0 {
			return "", errors.Join(faults...)
		}
	}
	return b.directory.GuildID(), nil
}

// Echo posts a text, and returns the message's id and text as Discord's gateway delivers them. It
// has a session of its own, in which it answers nothing, so it may run beside the serving bot.
func (b *Bot) Echo(ctx context.Context, channel, text string) (id, delivered string, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	nonce := rand.Text()[:24]
	post := sync.OnceFunc(func() {
		err := client.Retry.Do(ctx, func() error {
			_, err := b.client.CreateMessage(ctx, channel, "", nonce, client.Draft{Content: text})
			return err
		})
		if err != nil {
			stop(explainTest(err, client.ToPost))
		}
	})
	stop(b.client.Listen(ctx, b.log, func(context.Context, discordgo.SessionInformation) error { return nil }, func(event discordgo.Event) {
		switch event.Type {
		case "GUILD_CREATE": // A server's events begin with this one.
			_ = client.Decode(event, func(guild client.Guild) {
				if guild.ID == b.directory.GuildID() && !guild.Unavailable {
					post()
				}
			})
		case "MESSAGE_CREATE":
			_ = client.Decode(event, func(m client.Message) {
				if m.ChannelID == channel && m.Content == text && id == "" {
					id, delivered = m.ID, m.Content
					stop(nil)
				}
			})
		}
	}))
	switch cause := context.Cause(ctx); {
	case id != "":
		return id, delivered, nil
	case errors.Is(cause, context.DeadlineExceeded):
		return "", "", errNotDelivered
	default:
		return "", "", explainFatal(cause)
	}
}

// CheckAnswered reads a channel back, and fails unless a post follows the message, which is marked as done.
func (b *Bot) CheckAnswered(ctx context.Context, channel, id string) error {
	posts, err := b.client.MessagesAfter(ctx, channel, id)
	if err != nil {
		return explainTest(err, client.ToPost)
	}
	switch shown, err := b.reactionsOn(ctx, channel, id, store.ReactionWaiting); {
	case err != nil:
		return explainTest(err, client.ToReact)
	case len(posts) == 0, slices.Equal(shown, reactions[store.ReactionFailed]): // A post may only say that it failed.
		return setupError("Discord did not take the post. Check that AutoMod exempts the bot's role, and that it has " + client.PermissionNames(client.ToPost))
	case !slices.Equal(shown, reactions[store.ReactionDone]):
		return setupError("Discord does not show ✅ on the message. Check that the bot has " + client.PermissionNames(client.ToReact))
	}
	return nil
}

// explainTest explains a failed request of the live check, which retries less than the serving bot.
func explainTest(err error, needs int64) error {
	return explainCheck(render.Explain(err, needs))
}

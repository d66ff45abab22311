package discord

import (
	"context"
	"fmt"
	"slices"

	"github.com/disclaw/disclaw/internal/discord/client"
)

// Check makes start-up's checks once, without a gateway session or any change to the server.
// It returns the server's name and all that is wrong, each with its fix.
func (b *Bot) Check(ctx context.Context) (server string, faults []error) {
	defer b.client.CloseIdleConnections()
	application, err := b.client.Application(ctx)
	if err != nil {
		return "", []error{explainCheck(err)}
	}
	faults = applicationFaults(application)
	if server, err = b.checkServer(ctx, application.ID); err != nil {
		faults = append(faults, explainCheck(err))
	}
	return server, faults
}

func (b *Bot) checkServer(ctx context.Context, application string) (name string, err error) {
	joined, err := b.client.Guilds(ctx)
	if err != nil {
		return "", err
	}
	b.directory.SetGuilds(joined)
	switch guildID, guilds := b.directory.ChooseGuild(); {
	case guildID == "" && len(guilds) > 1:
		return "", b.errSeveralGuilds(ctx, guilds)
	case guildID == "":
		return "", setupError("The bot is in no server yet. Add it with this link: " + client.InviteLink(application, ""))
	case !slices.Contains(guilds, guildID):
		return "", setupError("The bot is not in the server that DISCORD_GUILD_ID names. Correct that, or add the bot with this link: " + client.InviteLink(application, guildID))
	}
	guild, err := b.readGuild(ctx)
	if err != nil {
		return "", err
	}
	return guild.Name, guild.checkPermissions()
}

// explainCheck is explainFatal, but also explains the failures that start-up would retry.
func explainCheck(err error) error {
	if err != nil && !needsOperator(err) {
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	return explainFatal(err)
}

// An Application is what a token belongs to.
type Application struct {
	id string
	// BotName is chosen by the application's owner.
	BotName string
	// Faults are the settings to change in the Developer Portal, each with its fix.
	Faults []error
}

// A Server is one that the bot has joined. Its name is chosen by others.
type Server = client.Guild

// Application checks the token, and what the Developer Portal holds for it.
func (b *Bot) Application(ctx context.Context) (Application, error) {
	defer b.client.CloseIdleConnections()
	application, err := b.client.Application(ctx)
	if err != nil {
		return Application{}, explainCheck(err)
	}
	self, err := b.client.Self(ctx)
	if err != nil {
		return Application{}, explainCheck(err)
	}
	return Application{id: application.ID, BotName: self.Username, Faults: applicationFaults(application)}, nil
}

// Servers lists the first 200 servers that the bot is in.
func (b *Bot) Servers(ctx context.Context) ([]Server, error) {
	defer b.client.CloseIdleConnections()
	servers, err := b.client.Guilds(ctx)
	return servers, explainCheck(err)
}

// Invite returns the link that adds the bot to a server, and the names of the permissions it asks for.
func (a Application) Invite() (link, permissions string) {
	return client.InviteLink(a.id, ""), client.PermissionNames(client.InvitePermissions)
}

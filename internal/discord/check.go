package discord

import (
	"context"
	"fmt"
	"slices"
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
	b.directory.setGuilds(joined)
	switch home, guilds := b.directory.chooseHome(); {
	case home == "" && len(guilds) > 1:
		return "", b.severalGuilds(ctx, guilds)
	case home == "":
		return "", setupError("The bot is in no server yet. Add it with this link: " + inviteLink(application, ""))
	case !slices.Contains(guilds, home):
		return "", setupError("The bot is not in the server that DISCORD_GUILD_ID names. Correct that, or add the bot with this link: " + inviteLink(application, home))
	}
	guild, err := b.client.Guild(ctx, b.directory.homeID())
	if err != nil {
		return "", err
	}
	return guild.Name, b.checkPermissions(ctx, application, guild)
}

// explainCheck also words what start-up would wait out.
func explainCheck(err error) error {
	if !needsOperator(err) {
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	return explainFatal(err)
}

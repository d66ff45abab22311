package discord

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
)

// A setupError needs the operator. Its text gives the cause and the fix.
type setupError string

func (e setupError) Error() string { return string(e) }

const (
	portal = "https://discord.com/developers/applications"

	// ErrBadToken says that Discord does not know the token.
	ErrBadToken = setupError("DISCORD_BOT_TOKEN is not a token that Discord accepts. Open " + portal +
		", choose your application, press Reset Token under Bot, and put the new token in .env.")
	errIntentOff = setupError("The bot may not read messages: its Message Content intent is off. Open " + portal +
		", choose your application, switch on Message Content Intent under Bot, and save.")
	errCommandsDiverted = setupError("Discord sends this bot's commands to a web address, so they would never arrive here. Open " + portal +
		", choose your application, and clear Interactions Endpoint URL under General Information.")
	errBadURL     = setupError("DISCORD_API_URL is not an http or https address. Correct it, or leave it out to use Discord's own.")
	errNotDiscord = setupError("Something between here and Discord turned the bot away. Check DISCORD_API_URL, the proxy and the firewall")
	errNoAnswer   = setupError("Discord did not answer. Check the network, the proxy and DISCORD_API_URL, then try again")
)

// explainFatal gives the cause and the fix when Discord rejects the bot.
func explainFatal(err error) error {
	closed, isClosed := errors.AsType[*client.ClosedError](err)
	refusal, isRefusal := client.Refusal(err)
	switch {
	case isClosed && closed.Code == client.CloseBadToken, isRefusal && refusal.Status == http.StatusUnauthorized:
		return ErrBadToken
	case isClosed && closed.Code == client.CloseIntentRefused:
		return errIntentOff
	case isRefusal && refusal.Code == 0:
		return fmt.Errorf("%w: %w", errNotDiscord, err)
	default:
		return err
	}
}

func needsOperator(err error) bool {
	_, isSetup := errors.AsType[setupError](err)
	return isSetup || client.IsRefused(err)
}

func (s *service) checkApplication(ctx context.Context) (err error) {
	if s.application, err = s.client.Application(ctx); err != nil {
		return fmt.Errorf("looking up the bot's application: %w", err)
	}
	s.directory.SetApplication(s.application)
	return errors.Join(applicationFaults(s.application)...)
}

func applicationFaults(application client.Application) (faults []error) {
	if !application.ReadsMessages() {
		faults = append(faults, errIntentOff)
	}
	if application.InteractionsURL != "" {
		faults = append(faults, errCommandsDiverted)
	}
	return faults
}

// followGuilds sets the guild up whenever the bot finds itself in it: at the start, and after
// being added.
func (s *service) followGuilds(ctx context.Context) error {
	isSetUp := false
	for {
		select {
		case <-s.directory.Changed:
		case <-ctx.Done():
			return ctx.Err()
		}
		guildID, guilds := s.directory.ChooseGuild()
		switch {
		case guildID == "" && len(guilds) > 1:
			return s.errSeveralGuilds(ctx, guilds)
		case !slices.Contains(guilds, guildID):
			isSetUp = false
			s.logInvite(guildID, guilds)
		case !isSetUp:
			s.orch.ClearStuck(inviteKey)
			if err := s.retrySetup(ctx, s.setUpGuild); err != nil {
				return err
			}
			isSetUp = true
			s.orch.ReadersChanged()
		}
	}
}

const inviteKey = "invite"

func (s *service) logInvite(guildID string, guilds []string) {
	link := client.InviteLink(s.application.ID, guildID)
	s.orch.SetStuck(inviteKey, orchestrator.Stuck{
		What: notice.Markdown("The bot"), Why: notice.New("It is not in its server. Open %s to add it.", link), After: time.Minute,
	})
	if guildID == "" {
		s.log.Warn("the bot is in no server yet; open the invite link to add it", "invite", link)
		return
	}
	s.log.Warn("the bot is not in its server; open the invite link to add it, or correct DISCORD_GUILD_ID",
		"invite", link, "server", guildID, "is_in", guilds)
}

func (b *Bot) errSeveralGuilds(ctx context.Context, guilds []string) error {
	var list strings.Builder
	for _, id := range guilds {
		list.WriteString("\n  DISCORD_GUILD_ID=" + id)
		if guild, err := b.client.Guild(ctx, id); err == nil { // the id will do without a name
			fmt.Fprintf(&list, "  # %q", guild.Name)
		}
	}
	return setupError("The bot is in several servers and serves only one. Put one of these lines in .env:" + list.String())
}

func (s *service) setUpGuild(ctx context.Context) error {
	guild, err := s.readGuild(ctx)
	if err != nil {
		return fmt.Errorf("looking up the server: %w", err)
	}
	s.directory.PutGuild(guild.Guild)
	closeOnce(s.joined)
	if err := guild.checkPermissions(); err != nil {
		return err
	}
	err = s.client.SetCommands(ctx, s.application.ID, guild.ID, commands.Declarations())
	if client.Is(err, discordgo.ErrCodeMissingAccess) {
		return setupError("The bot may not add slash commands to the server. Invite it again with this link: " + client.InviteLink(s.application.ID, guild.ID))
	}
	if err != nil {
		return fmt.Errorf("registering commands: %w", err)
	}
	channel, err := s.openManagement(ctx, guild)
	if err != nil {
		return fmt.Errorf("setting up #%s: %w", s.managementName, render.Explain(err, client.ToManageChannels))
	}
	closeOnce(s.ready)
	s.log.Info("ready", "server", guild.Name, "channel", "#"+channel.Name)
	return nil
}

func (g *guildState) checkPermissions() error {
	if missing := client.RequiredPermissions &^ g.PermissionsOf(g.bot); missing != 0 {
		return setupError(fmt.Sprintf("In %q the bot lacks a permission: %s. Grant it to the bot's role, or invite the bot again with this link: %s",
			g.Name, client.PermissionNames(missing), client.InviteLink(g.application.ID, g.ID)))
	}
	return nil
}

// closeOnce is for a channel that only one goroutine closes.
func closeOnce(c chan struct{}) {
	select {
	case <-c:
	default:
		close(c)
	}
}

package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/discord"
	"github.com/disclaw/disclaw/internal/retry"
)

const botGuide = `  1. Open https://discord.com/developers/applications and press New Application.
  2. On its page Bot, switch on Message Content Intent, and save.
  3. On the same page, press Reset Token, and copy the token.`

// A bot is a token that Discord has accepted.
type bot struct {
	discord.Application
	token string
}

func (w *wizard) setUpBot(ctx context.Context) error {
	kept, err := w.keepBot(ctx)
	if err == nil && !kept {
		err = w.askBot(ctx)
	}
	if err != nil {
		return err
	}
	// Saved before the other checks pass, since the Developer Portal shows a token only once.
	if err := w.saveVariable("DISCORD_BOT_TOKEN", w.bot.token); err != nil {
		return err
	}
	for len(w.bot.Faults) > 0 {
		if err := w.awaitFix(ctx, errors.Join(w.bot.Faults...)); err != nil {
			return err
		}
		if err := w.tryToken(ctx, w.bot.token); errors.Is(err, discord.ErrBadToken) {
			return w.setUpBot(ctx)
		} else if err != nil {
			return err
		}
	}
	w.success("The bot %q may read messages.", w.bot.BotName)
	return nil
}

func (w *wizard) keepBot(ctx context.Context) (bool, error) {
	if w.cfg.Discord.Token == "" {
		return false, nil
	}
	if err := w.tryToken(ctx, w.cfg.Discord.Token); errors.Is(err, discord.ErrBadToken) {
		w.failure("Discord does not accept the token that is set. For a bot that you have, skip to Reset Token.")
		return false, nil
	} else if err != nil {
		return false, err
	}
	w.say("The token that is set works, and belongs to %q.", w.bot.BotName)
	return w.confirm(ctx, "Keep it?")
}

func (w *wizard) askBot(ctx context.Context) error {
	w.say(botGuide)
	for {
		token, err := w.askSecret(ctx, "Paste the bot's token", func(token string) bool { return !strings.HasPrefix(token, anthropicPrefix) },
			"That is a model credential, so it was not sent to Discord. The bot's token comes first.")
		if err != nil {
			return err
		} else if token == "" {
			continue
		}
		if err := w.tryToken(ctx, token); !errors.Is(err, discord.ErrBadToken) {
			return err
		}
		w.failure("Discord does not accept that. The token is on the page Bot, and is not the Application ID,\nPublic Key or Client Secret. Each Reset Token ends the one before.")
	}
}

// tryToken sets w.bot if Discord accepts the token.
func (w *wizard) tryToken(ctx context.Context, token string) error {
	return w.askDiscord(ctx, token, "", func(client *discord.Bot) error {
		application, err := client.Application(ctx)
		if err == nil {
			w.bot = bot{application, token}
		}
		return err
	})
}

// askDiscord shows each error, waits for the person to fix it and tries again, unless the token is bad.
func (w *wizard) askDiscord(ctx context.Context, token, server string, ask func(*discord.Bot) error) error {
	client, err := discord.New(discord.Options{Token: token, GuildID: server, APIURL: w.cfg.Discord.APIURL, Proxy: w.cfg.Proxy})
	if err != nil {
		return err
	}
	for {
		err := ask(client)
		if err == nil || errors.Is(err, discord.ErrBadToken) || ctx.Err() != nil {
			return err
		}
		if err := w.awaitFix(ctx, err); err != nil {
			return err
		}
	}
}

const maxInviteWait = 30 * time.Minute

var errNotInvited = errors.New("the bot joined no server in 30 minutes; the rest is saved, so run setup again when you can invite it")

func (w *wizard) setUpServer(ctx context.Context) error {
	var server discord.Server
	joined, err := w.listServers(ctx)
	if err == nil && len(joined) > 0 {
		server, err = w.chooseServer(ctx, joined)
	}
	if err == nil && server.ID == "" {
		server, err = w.invite(ctx, joined)
	}
	if err != nil {
		return err
	}
	// Saved even if it is the only server, or the bot would fail to start once it is added to a second.
	if err := w.saveVariable("DISCORD_GUILD_ID", server.ID); err != nil {
		return err
	}
	err = w.askDiscord(ctx, w.bot.token, server.ID, func(client *discord.Bot) error {
		_, faults := client.Check(ctx)
		return errors.Join(faults...)
	})
	if err == nil {
		w.success("The bot is in %q, with the permissions that it needs.", server.Name)
	}
	return err
}

func (w *wizard) listServers(ctx context.Context) (joined []discord.Server, err error) {
	err = w.askDiscord(ctx, w.bot.token, "", func(client *discord.Bot) (err error) {
		joined, err = client.Servers(ctx)
		return err
	})
	return joined, err
}

// chooseServer returns the zero Server for one that the bot has yet to join.
func (w *wizard) chooseServer(ctx context.Context, joined []discord.Server) (discord.Server, error) {
	w.say("DisClaw serves one server.")
	var choices []string
	for _, server := range joined {
		choices = append(choices, fmt.Sprintf("%q (%s)", server.Name, server.ID))
	}
	preset := max(0, indexOf(joined, w.cfg.Discord.GuildID))
	i, err := w.choose(ctx, preset, append(choices, "Another one: show the invite link")...)
	if err != nil || i == len(joined) {
		return discord.Server{}, err
	}
	return joined[i], nil
}

// invite waits for a server that is not among those from before.
func (w *wizard) invite(ctx context.Context, before []discord.Server) (discord.Server, error) {
	link, permissions := w.bot.Invite()
	w.say("Open this link, and add the bot to a server that you manage:\n\n    %s\n", link)
	w.say("It asks for these permissions and no others: %s.\n\nWaiting for the bot to join…", permissions)
	waiting, cancel := context.WithTimeoutCause(ctx, maxInviteWait, errNotInvited)
	defer cancel()
	for retry.Sleep(waiting, w.pollEvery) {
		joined, err := w.listServers(ctx)
		if err != nil {
			return discord.Server{}, err
		}
		for _, server := range joined {
			if indexOf(before, server.ID) < 0 {
				return server, nil
			}
		}
		before = joined // so that a server that removes the bot and adds it again counts
	}
	return discord.Server{}, context.Cause(waiting)
}

func indexOf(servers []discord.Server, id string) int {
	return slices.IndexFunc(servers, func(server discord.Server) bool { return server.ID == id })
}

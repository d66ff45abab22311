package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var (
	accessUser  = option[string]{name: "user", description: "One person", kind: discordgo.ApplicationCommandOptionUser}
	accessRole  = option[string]{name: "role", description: "All who hold this role, or @everyone", kind: discordgo.ApplicationCommandOptionRole}
	accessLevel = option[string]{name: "level", description: "Member or admin", kind: discordgo.ApplicationCommandOptionString, choices: []*client.Choice{
		{Name: "member: talks to agents", Value: string(orchestrator.Member)},
		{Name: "admin: also manages agents and approves what they ask", Value: string(orchestrator.Admin)},
	}}
	accessAgent   = option[string]{name: "agent", description: "Only this agent, in place of all", suggest: suggestAgents}
	accessOptions = []parameter{accessUser, accessRole, accessLevel, accessAgent}
)

var manageAccess = command{
	name:        "access",
	description: "Choose who may talk to agents, and who manages them",
	subcommands: []command{
		{name: "grant", description: "Let a user or a role in, as a member unless you say", private: true, options: accessOptions, run: grantAccess},
		{name: "revoke", description: "Take back all that a user or a role was granted, or one part", private: true, options: accessOptions, run: revokeAccess},
		{name: "list", description: "Show who has access", private: true, run: listAccess},
	},
}

func grantAccess(ctx context.Context, c call) (store.Content, error) {
	guild, permit, err := c.pickedPermit(ctx)
	if err != nil {
		return store.Content{}, err
	}
	granted, err := c.Core.Grant(ctx, c.from, permit)
	if err != nil {
		return store.Content{}, err
	}
	news := permitLines(guild, "Granted:", granted)
	exposed, err := c.Core.ExposedBy(ctx, granted[0])
	if len(exposed) > 0 {
		news = append(news, "⚠️ Work from a private thread is in the workspace of **"+render.FirstOf(exposed, ", ")+
			"**, where they can now read it. If that will not do, revoke this and give them another agent.")
	}
	return accessPage(news, c.SyncReaders(ctx)), err
}

func revokeAccess(ctx context.Context, c call) (store.Content, error) {
	guild, like, err := c.pickedPermit(ctx)
	if err != nil {
		return store.Content{}, err
	}
	// Read first, since admins may revoke themselves.
	permits, err := c.Core.Permits(c.from)
	if err != nil {
		return store.Content{}, err
	}
	revoked, err := c.Core.Revoke(ctx, c.from, like)
	if err != nil {
		return store.Content{}, err
	}
	news := permitLines(guild, "Revoked:", revoked)
	if len(news) == 0 {
		news = []string{"Nothing was revoked: no such grant was made with `/access`."}
	}
	isOwner := c.Directory.IsOwner(like.Who)
	left := slices.DeleteFunc(permits, func(p orchestrator.Permit) bool {
		applies := p.Who == like.Who || p.Who == orchestrator.Everyone || (p.Who == store.Owners && isOwner)
		return !applies || slices.Contains(revoked, p)
	})
	const caveat = "-# Access through another role stays."
	return accessPage(news, c.SyncReaders(ctx), permitLines(guild, "Still in force:", left), []string{caveat}), nil
}

func listAccess(ctx context.Context, c call) (store.Content, error) {
	permits, err := c.Core.Permits(c.from)
	if err != nil {
		return store.Content{}, err
	}
	guild, err := c.guild(ctx)
	return accessPage(permitLines(guild, "Who has access:", permits)), err
}

// guild fetches the server, whose roles tell a role's id from a user's.
func (c call) guild(ctx context.Context) (guild client.Guild, err error) {
	err = client.Retry.Do(ctx, func() (err error) {
		guild, err = c.Client.Guild(ctx, c.Directory.GuildID())
		return err
	})
	return guild, err
}

func (c call) pickedPermit(ctx context.Context) (client.Guild, orchestrator.Permit, error) {
	user, role := accessUser.of(c), accessRole.of(c)
	permit := orchestrator.Permit{Who: user + role, Level: orchestrator.Level(accessLevel.of(c)), Agent: accessAgent.of(c)}
	if (user == "") == (role == "") {
		return client.Guild{}, permit, orchestrator.Problem("Pick either a `user` or a `role`.")
	}
	guild, err := c.guild(ctx)
	if role == guild.ID {
		permit.Who = orchestrator.Everyone
	}
	return guild, permit, err
}

func permitLines(guild client.Guild, heading string, permits []orchestrator.Permit) []string {
	if len(permits) == 0 {
		return nil
	}
	lines := []string{heading}
	for _, p := range permits {
		who, what, source := render.Mention(guild, p.Who), "member of all agents", ""
		if p.Fixed {
			source = fmt.Sprintf(" (to change this, edit `access.%ss` in disclaw.yaml)", p.Level)
		}
		switch p.Who {
		case store.Owners:
			who = "The server's and the application's owners"
		case orchestrator.Everyone:
			who, what = "Everyone", "member of all agents but the private ones"
		}
		if p.Level == orchestrator.Admin {
			what = "admin"
		} else if p.Agent != "" {
			what = "member of **" + p.Agent + "**"
		}
		lines = append(lines, "- "+who+": "+what+source)
	}
	return lines
}

// accessPage shows the lines that fit. If any is left over, a file has them all.
func accessPage(sections ...[]string) store.Content {
	const pageLimit = 1800
	lines := slices.Concat(sections...)
	whole, room := strings.Join(lines, "\n"), pageLimit
	for i, line := range lines {
		if room -= notice.Length(line) + 1; room < 0 {
			return store.Content{
				Text: strings.Join(lines[:i], "\n"), Footer: "There is more. The file has all of it.",
				Files: []store.File{{Name: "access.txt", Data: []byte(whole + "\n")}},
			}
		}
	}
	return store.Content{Text: whole}
}

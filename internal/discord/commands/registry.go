// Package commands answers slash commands, buttons and forms. To add a command, write one file
// for it and add one line to the registry below.
package commands

import (
	"context"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// registry lists the commands. Each command lives in a file of its own.
var registry = []command{
	startTask,
	planChange,
	chooseModel,
	chooseEffort,
	stopRun,
	steerRun,
	newSession,
	compactSession,
	rewindSession,
	forkSession,
	resumeSession,
	showMemory,
	runCommand,
	fetchFile,
	showPreview,
	showDiff,
	undoRun,
	manageSchedules,
	manageWatches,
	showStatus,
	showUsage,
	forAdmins(newAgent),
	listAgents,
	forAdmins(configureAgent),
	forAdmins(deleteAgent),
	forAdmins(migrateWorkspaces),
	forAdmins(manageAccess),
	forAdmins(openDashboard),
	forAdmins(showAudit),
	forAdmins(managePermissions),
	forAdmins(resetPermissions),
	showHelp,
}

// A command is a slash command. It runs only for members, and may take up to commandTimeout.
// An error is shown through orchestrator.Explain.
type command struct {
	name, description string
	// private shows the answer only to the person who asked.
	private bool
	// privateIf does so for some uses of a command.
	privateIf func(call) bool
	// admins keeps the command, its subcommands and their suggestions from other members.
	admins bool
	// options list the required ones first.
	options []parameter
	run     action[store.Content]
	// subcommands are used instead of private, options and run.
	subcommands []command
}

func forAdmins(cmd command) command {
	cmd.admins = true
	return cmd
}

// check returns a Problem unless the caller may use the command.
func (c command) check(use call) error {
	if c.admins {
		return use.Core.CheckAdmin(use.from)
	}
	return use.Core.CheckMember(use.from)
}

// answersPrivately reports whether only the caller sees the answer. That includes an answer about
// another channel's agent, which this channel's readers may have no access to.
func (c command) answersPrivately(ctx context.Context, use call) bool {
	if c.private || c.privateIf != nil && c.privateIf(use) {
		return true
	}
	name := agentOption.of(use)
	if name == "" {
		return false
	}
	agent, err := use.Core.AgentNamed(ctx, name)
	return err != nil || agent.ChannelID != use.channel.RootID()
}

// Declarations returns the commands as Discord registers them.
func Declarations() []*discordgo.ApplicationCommand {
	var all []*discordgo.ApplicationCommand
	for _, c := range registry {
		all = append(all, &discordgo.ApplicationCommand{Name: c.name, Description: c.description, Options: c.declaredOptions()})
	}
	return all
}

func (c command) declaredOptions() []*discordgo.ApplicationCommandOption {
	var options []*discordgo.ApplicationCommandOption
	for _, o := range c.options {
		options = append(options, o.declaration())
	}
	for _, sub := range c.subcommands {
		options = append(options, &discordgo.ApplicationCommandOption{Type: discordgo.ApplicationCommandOptionSubCommand, Name: sub.name, Description: sub.description, Options: sub.declaredOptions()})
	}
	return options
}

// findCommand returns the command or subcommand that was used, and its arguments.
func findCommand(among []command, name string, arguments []client.Argument) (command, []client.Argument) {
	for _, c := range among {
		switch {
		case c.name != name:
		case c.run != nil:
			return c, arguments
		case len(arguments) == 1:
			sub, arguments := findCommand(c.subcommands, arguments[0].Name, arguments[0].Options)
			sub.admins = sub.admins || c.admins
			return sub, arguments
		}
	}
	// An older version registered it.
	return command{name: name, run: func(context.Context, call) (store.Content, error) {
		return store.Content{}, orchestrator.Problem("That command no longer exists. Type / to see the ones that do.")
	}}, nil
}

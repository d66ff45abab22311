package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/operator/console"
	"github.com/disclaw/disclaw/internal/web/api"
)

func agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agent",
		Aliases: []string{"agents"},
		Short:   "Make, list and delete agents, and give them repositories",
		Long: "Make, list and delete agents, whether or not the bot is running. None of this needs Discord:\n" +
			"a channel is made or deleted when the bot is next connected. Only a repository needs the running bot.",
		Example: "  disclaw agent new scout --profile researcher\n  disclaw agent list\n  disclaw agent delete scout",
	}
	cmd.AddCommand(agentNewCommand(), agentListCommand(), agentRepoCommand(), agentDeleteCommand())
	return requireSubcommand(cmd)
}

func oneName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || strings.TrimSpace(args[0]) == "" {
		return fmt.Errorf("name one agent, as in `%s scout`; a value of several words needs quotes", cmd.CommandPath())
	}
	return nil
}

func agentListCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "Show the agents, what they are at, and today's spend",
		Example: "  disclaw agent list\n  disclaw agent list --json | jq -r '.agents[].name'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var list api.Agents
			err := withClient(cmd.Context(), cmd, func(client *api.Client, running bool) (err error) {
				if list, err = client.Agents(cmd.Context()); err == nil && !running {
					note(cmd, "The bot is not running here.")
				}
				return err
			})
			if err != nil {
				return err
			}
			return printResult(cmd, list, console.AgentTable(list.Agents, time.Now()))
		},
	})
}

var channelOutcomes = map[agents.ChannelOutcome]string{
	agents.ChannelDeleted: " Its channel is gone too.",
	agents.ChannelPending: " Its channel goes when the bot is next connected to Discord.",
	agents.ChannelRefused: " Discord did not let the bot delete its channel; delete that by hand.",
}

func agentDeleteCommand() *cobra.Command {
	var confirmed bool
	cmd := &cobra.Command{
		Use:     "delete NAME",
		Aliases: []string{"rm"},
		Short:   "Delete an agent, with its workspace, its history and its channel",
		Long: "Delete an agent: its channel, every file in its workspace, and all that it remembers. A run at work\n" +
			"is stopped. It cannot be undone, so it asks first.",
		Example:           "  disclaw agent delete scout\n  disclaw agent delete scout --yes   # in a script",
		Args:              oneName,
		ValidArgsFunction: completeAgent,
	}
	cmd.Flags().BoolVarP(&confirmed, "yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := strings.ToLower(strings.TrimSpace(args[0]))
		if !confirmed {
			if err := confirmDeletion(cmd, name); err != nil {
				return err
			}
		}
		return withClient(cmd.Context(), cmd, func(client *api.Client, _ bool) error {
			deletion, err := client.DeleteAgent(cmd.Context(), name)
			if err != nil {
				return err
			}
			return printResult(cmd, deletion, "Deleted "+deletion.Name+", with its workspace and history."+channelOutcomes[agents.ChannelOutcome(deletion.Channel)])
		})
	}
	return withJSON(cmd)
}

// confirmDeletion asks outside withClient, so that a bot which starts meanwhile does not wait for the answer.
func confirmDeletion(cmd *cobra.Command, name string) error {
	var work api.LocalWork
	err := withClient(cmd.Context(), cmd, func(client *api.Client, _ bool) error {
		list, err := client.Agents(cmd.Context())
		if err != nil {
			return err
		} else if !slices.ContainsFunc(list.Agents, func(agent api.Agent) bool { return agent.Name == name }) {
			return fmt.Errorf("there is no agent called %.40q; `disclaw agent list` shows those there are", name)
		}
		work, err = client.LocalWork(cmd.Context(), name)
		return err
	})
	if err != nil {
		return err
	}
	printLocalWork(cmd.ErrOrStderr(), work)
	if !console.IsTerminal(cmd.InOrStdin()) {
		return errors.New("there is no terminal to ask on, so nothing was deleted; add --yes if you mean it")
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Delete %s, with its channel, every file in its workspace and all that it remembers? [y/N] ", name)
	answer, err := console.ReadInterruptibly(cmd.Context(), func() (string, error) { return bufio.NewReader(cmd.InOrStdin()).ReadString('\n') })
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was deleted")
	}
	return nil
}

func printLocalWork(out io.Writer, work api.LocalWork) {
	if len(work.Lists) > 0 {
		fmt.Fprintln(out, "This work is nowhere else.")
	}
	for _, list := range work.Lists {
		fmt.Fprintf(out, "%s:\n", list.Label)
		for _, name := range list.Names {
			fmt.Fprintf(out, "  %q\n", name)
		}
		if more := list.Count - len(list.Names); more > 0 {
			fmt.Fprintf(out, "  and %d more\n", more)
		}
	}
	if work.Unchecked != "" {
		fmt.Fprintln(out, work.Unchecked)
	}
}

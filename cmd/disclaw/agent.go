package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agent",
		Aliases: []string{"agents"},
		Short:   "Make, list and delete agents",
		Long: "Make, list and delete agents, whether or not the bot is running. None of this needs Discord:\n" +
			"a channel is made or deleted when the bot is next connected.",
		Example: "  disclaw agent new scout --profile researcher\n  disclaw agent list\n  disclaw agent delete scout",
	}
	cmd.AddCommand(agentNewCommand(), agentListCommand(), agentDeleteCommand())
	return onlyGroups(cmd)
}

func oneName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || strings.TrimSpace(args[0]) == "" {
		return fmt.Errorf("name one agent, as in `%s scout`; a value of several words needs quotes", cmd.CommandPath())
	}
	return nil
}

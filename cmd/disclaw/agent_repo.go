package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/web/api"
)

func agentRepoCommand() *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:   "repo NAME URL",
		Short: "Give an agent a git repository, or take one away",
		Long: "Clone a git repository into an agent's workspace, and let the agent use it. No folder is overwritten.\n" +
			"The bot must be running.",
		Example: "  disclaw agent repo shop https://github.com/owner/docs\n  disclaw agent repo shop https://github.com/owner/docs --remove",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 || oneName(cmd, args[:1]) != nil {
				return fmt.Errorf("name an agent and a repository, as in `%s shop https://github.com/owner/docs`", cmd.CommandPath())
			}
			return nil
		},
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := connect()
			if err != nil {
				return err
			}
			done, err := client.ChangeRepositories(cmd.Context(), args[0], api.RepositoryChange{Address: args[1], Remove: remove})
			if err != nil {
				return err
			}
			return printResult(cmd, done, done.Report)
		},
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "take the repository away; its folder stays")
	return withJSON(cmd)
}

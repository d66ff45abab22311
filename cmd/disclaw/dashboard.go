package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

func dashboardCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "dashboard",
		Short:   "Print a link that logs a browser into the dashboard",
		Long:    "Print a link to the running bot's dashboard. It works once, and that browser then stays logged in for 30 days.",
		Example: "  disclaw dashboard\n  docker compose exec disclaw disclaw dashboard",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := connect()
			if err != nil {
				return err
			}
			login, err := client.Login(cmd.Context())
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Open this within %.0f minutes. It works once, and gives full control of the agents.\n", time.Until(login.Expires).Minutes())
			return printResult(cmd, login, login.URL)
		},
	})
}

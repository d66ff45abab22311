package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/api"
)

func healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "health",
		Short:   "Exit with 0 if the running bot can reach its database, Discord and Docker",
		Long:    "Ask the running bot's /healthz. Compose uses this as its health check.",
		Example: "  disclaw health || systemctl restart disclaw",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			verdict := "Healthy."
			client, err := connect()
			if errors.Is(err, api.ErrOff) {
				verdict, err = "Running. With `listen: off`, no more is known.", nil
			} else if err == nil {
				_, err = client.Health(cmd.Context())
			}
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), verdict)
			}
			return err
		},
	}
}

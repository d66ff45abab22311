package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/web/api"
)

func healthCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "health",
		Short:   "Exit with 0 if the running bot can reach its database, Discord and Docker",
		Long:    "Ask the running bot's /healthz. Compose uses this as its health check.",
		Example: "  disclaw health || systemctl restart disclaw",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := connect()
			if errors.Is(err, api.ErrOff) {
				return printResult(cmd, struct {
					OK bool `json:"ok"`
				}{true}, "Running. With `listen: off`, no more is known.")
			} else if err != nil {
				return err
			}
			health, err := client.Health(cmd.Context())
			if err != nil {
				return err
			}
			return printResult(cmd, health, "Healthy.")
		},
	})
}

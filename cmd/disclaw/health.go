package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/web/api"
)

func healthCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "health",
		Short: "Exit with 0 if the running bot works and nothing needs a person",
		Long: "Ask the running bot whether it reaches its database, Discord and Docker, and list what is stuck.\n" +
			"A wait that ends by itself, such as a usage limit, is listed and exits with 0. Compose uses this as its health check.",
		Example: "  disclaw health || echo \"DisClaw needs you\"",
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
			var details string
			if _, answered := errors.AsType[*api.Error](err); answered || health.Waiting > 0 {
				list, _ := client.Stuck(cmd.Context()) // the verdict stands without it
				for _, stuck := range list.Stuck {
					details += fmt.Sprintf("\n- %s: %s", stuck.What, stuck.Why)
				}
			}
			switch {
			case err != nil:
				return fmt.Errorf("%w%s", err, details)
			case health.Waiting > 0:
				return printResult(cmd, health, "Running, with a wait that ends by itself."+details)
			default:
				return printResult(cmd, health, "Healthy.")
			}
		},
	})
}

package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/web/api"
)

func healthCommand() *cobra.Command {
	var strict, alive bool
	cmd := withJSON(&cobra.Command{
		Use:   "health",
		Short: "Exit with 0 if the running bot works, and list what is stuck",
		Long: "Ask the running bot whether it reaches its database, Discord and Docker or Kubernetes, and list what is stuck.\n" +
			"Compose uses this as its health check. A restart mends nothing that is stuck, so that fails only with --strict.",
		Example: "  disclaw health --strict || echo \"DisClaw needs you\"",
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
			_, answered := errors.AsType[*api.Error](err)
			if answered && alive {
				return printResult(cmd, api.Health{Error: err.Error()}, "Running. "+err.Error())
			}
			if answered || health.Stuck+health.Waiting > 0 {
				list, _ := client.Stuck(cmd.Context()) // the verdict stands without it
				for _, stuck := range list.Stuck {
					details += fmt.Sprintf("\n- %s: %s", stuck.What, stuck.Why)
				}
			}
			switch {
			case err != nil:
				return fmt.Errorf("%w%s", err, details)
			case health.Stuck > 0 && strict:
				return errors.New("something is stuck and needs a person:" + details)
			case health.Stuck > 0:
				return printResult(cmd, health, "Running, but something is stuck and needs a person."+details)
			case health.Waiting > 0:
				return printResult(cmd, health, "Running, with a wait that ends by itself."+details)
			default:
				return printResult(cmd, health, "Healthy.")
			}
		},
	})
	cmd.Flags().BoolVar(&strict, "strict", false, "also fail if something is stuck and needs a person")
	cmd.Flags().BoolVar(&alive, "alive", false, "succeed if the bot answers, whatever it cannot reach")
	cmd.MarkFlagsMutuallyExclusive("strict", "alive")
	return cmd
}

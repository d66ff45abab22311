package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/operator/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation, and try each sandbox's locks from inside",
		Long: "Check the settings, Discord, the disks, Docker or Kubernetes and the images, have the claude CLI\n" +
			"ask the model for one word, and try each profile's locks from inside a container. With Docker it\n" +
			"builds missing images. It can run while the bot does.",
		Example: "  disclaw doctor\n  docker compose run --rm disclaw doctor --live",
		Args:    cobra.NoArgs,
	}
	live := cmd.Flags().Bool("live", false, "also send one message the whole way, through a temporary channel")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts := doctor.Options{Source: configSource(), Live: *live}
		if !wantsJSON(cmd) {
			_, err := doctor.Run(cmd.Context(), opts, cmd.OutOrStdout())
			return err
		}
		result, err := doctor.Run(cmd.Context(), opts, io.Discard)
		return errors.Join(err, printResult(cmd, result, ""))
	}
	return withJSON(cmd)
}

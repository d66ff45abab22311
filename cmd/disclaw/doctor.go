package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation, and try each sandbox's locks from inside",
		Long: "Check the settings, Discord, the model credential, Docker, the images and the disks, then try\n" +
			"each profile's locks from inside a container. It builds missing images, spends about ten\n" +
			"tokens, and can run while the bot does.",
		Example: "  disclaw doctor\n  docker compose run --rm disclaw doctor",
		Args:    cobra.NoArgs,
	}
	output := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !output.asJSON {
			return doctor.Run(cmd.Context(), here(), cmd.OutOrStdout())
		}
		result, err := doctor.Examine(cmd.Context(), here(), io.Discard)
		return errors.Join(err, output.print(result, ""))
	}
	return cmd
}

package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/doctor"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation, and try each sandbox's locks from inside",
		Long: "Check the settings, Discord, the model credential, Docker, the images and the disks, then try\n" +
			"each profile's locks from inside a container. It builds missing images, spends about ten\n" +
			"tokens, and can run while the bot does.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			return doctor.Run(cmd.Context(), config.Source{WorkDir: dir, Env: os.Environ()}, cmd.OutOrStdout())
		},
	}
}

package main

import (
	"errors"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/operator/push"
)

func pushCommand() *cobra.Command {
	var opts push.Options
	var packages []string
	var agents string
	cmd := &cobra.Command{
		Use:   "push REGISTRY",
		Short: "Build the images for Kubernetes, push them, and print the values for helm",
		Long: "Build the orchestrator's image from this checkout, and the image of every profile, those in profiles.d too.\n" +
			"Push them with your `docker login`, and print the chart's values for them. Keep the registry private:\n" +
			"the agents' images hold Anthropic's CLI.",
		Example: "  disclaw push registry.example.com/team > images.yaml\n" +
			"  disclaw push registry.example.com/team --packages developer=ffmpeg,pandoc > images.yaml",
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one registry, as in `disclaw push registry.example.com/team`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := loadConfig(config.Needs{})
			if err != nil {
				return err
			}
			opts.Registry, opts.Checkout, opts.ProfilesDir, opts.Output = args[0], configSource().WorkDir, cfg.ProfilesDir(), cmd.ErrOrStderr()
			if cmd.Flags().Changed("agents") {
				if opts.Added, err = push.ReadAgents(agents); err != nil {
					return err
				}
			}
			for _, text := range packages {
				added, err := push.ParseAdded(text)
				if err != nil {
					return err
				}
				opts.Added = append(opts.Added, added)
			}
			values, err := push.Run(cmd.Context(), opts)
			if err != nil {
				return err
			}
			text, err := yaml.Marshal(values)
			if err != nil {
				return err
			}
			note(cmd, "Pushed. With the values in images.yaml, run:\n  helm upgrade --install disclaw deploy/helm/disclaw -n disclaw -f images.yaml")
			return printText(cmd, string(text))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&agents, "agents", "", "also push the images of the agents with packages in this `FILE`, from disclaw agent list --json")
	flags.StringArrayVar(&packages, "packages", nil, "also push the image for one agent's packages, given as `PROFILE=A,B`")
	flags.StringArrayVar(&opts.Only, "profile", nil, "of the profiles' images, push only that of `NAME`")
	flags.StringVar(&opts.Platform, "platform", "", "the nodes' `PLATFORM`, such as linux/amd64, if it is not this machine's")
	return cmd
}

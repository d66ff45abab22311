package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/app"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/feature/agents/project"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/profiles"
)

// A createdAgent is the result of `agent new`.
type createdAgent struct {
	api.Agent
	LeftOut  []project.Remark `json:"left_out,omitempty"`
	Warnings []project.Remark `json:"warnings,omitempty"`
}

func agentNewCommand() *cobra.Command {
	var request api.NewAgent
	var folder string
	var withSecrets bool
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Make an agent, with its workspace and its channel",
		Long: "Make an agent. NAME has 2 to 31 letters, digits and hyphens, and is also its channel's.\n" +
			"This works before the first start, with no token and no Docker. With --from, the agent gets a copy\n" +
			"of a folder, whole or not at all; the folder itself is never changed. Secrets stay behind, and are named.",
		Example: "  disclaw agent new scout --profile researcher --role \"Follows the news on batteries\"\n" +
			"  disclaw agent new shop --from ~/code/shop\n" +
			"  docker compose run --rm -v ~/code/shop:/shop:ro disclaw agent new shop --from /shop",
		Args: oneName,
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Profile, "profile", profiles.Default, "the `PROFILE` that says what it may do, such as sandboxed, researcher or writer")
	flags.StringVar(&request.Role, "role", "", "what it is for, as a `TEXT` of a sentence or two")
	flags.StringVar(&folder, "from", "", "copy this `FOLDER` into its workspace")
	flags.BoolVar(&withSecrets, "with-secrets", false, "with --from, also copy .env, keys and the credentials in git's settings")
	flags.StringVar(&request.Repository, "repo", "", "clone the git repository at this `URL`; the bot must be running")
	flags.BoolVar(&request.Private, "private", false, "leave it out of a grant to everyone")
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("from"), cmd.RegisterFlagCompletionFunc("profile", completeProfile)))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if withSecrets && !flags.Changed("from") {
			return errors.New("--with-secrets is about a copied folder; add --from FOLDER, or leave it out")
		}
		ctx := cmd.Context()
		cfg, err := loadConfig(config.Needs{})
		if err != nil {
			return err
		}
		request.Name = args[0]
		var made createdAgent
		var source *project.Source
		if flags.Changed("from") {
			own := map[string]string{"DisClaw's data (DISCLAW_HOME)": cfg.Home, "the agents' workspaces": cfg.WorkspacesRoot}
			if source, err = project.Open(ctx, folder, project.Own{Folders: own, Secrets: cfg.Secrets()}, withSecrets); err != nil {
				return err
			}
			defer source.Close()
			request.Project, made.LeftOut, made.Warnings = &api.Project{Name: source.Name, Bytes: source.Bytes}, source.LeftOut, source.Warnings
		}
		return app.WithClient(ctx, cfg, cmd.ErrOrStderr(), func(client *api.Client, running bool) (err error) {
			if made.Agent, err = client.NewAgent(ctx, request, func(archive io.Writer) error { return source.Pack(ctx, archive) }); err != nil {
				return err
			}
			noteRemarks(cmd, "Left out", made.LeftOut, len(made.LeftOut))
			noteRemarks(cmd, "Copied", made.Warnings, 20)
			return printResult(cmd, made, describeCreated(made.Agent, running, cfg.WorkspacesRoot))
		})
	}
	return withJSON(cmd)
}

func noteRemarks(cmd *cobra.Command, verb string, remarks []project.Remark, limit int) {
	for _, remark := range remarks[:min(len(remarks), limit)] {
		note(cmd, "%s %q: %s.", verb, remark.Path, remark.Reason)
	}
	if len(remarks) > limit {
		note(cmd, "%s %d more like these.", verb, len(remarks)-limit)
	}
}

func describeCreated(agent api.Agent, running bool, workspaces string) string {
	text := fmt.Sprintf("Made %s, with the %s profile.", agent.Name, agent.Profile)
	if agent.Project != "" {
		text += fmt.Sprintf(" The copy is the folder %s in its workspace.", agent.Project)
	}
	ask := fmt.Sprintf("disclaw ask %s \"Hello\"", agent.Name)
	switch {
	case !running && configSource().UnderCompose(): // where the workspace's path is the container's own
		return text + "\nIt gets its channel, and can answer, after `docker compose up -d`."
	case !running:
		return text + "\nThe bot is not running, so the workspace was made here: " + filepath.Join(workspaces, agent.Name) +
			"\nThe agent gets its channel, and can answer, after `disclaw serve`. A bot under Compose does not see it."
	case agent.ChannelPending:
		return text + "\nIts channel follows when Discord is in reach. It answers already: " + ask
	case agent.ChannelID == "":
		return text + "\nDiscord would not make its channel; the management channel says why. It answers without one: " + ask
	}
	return text + "\nWrite in #" + agent.Name + ", or try: " + ask
}

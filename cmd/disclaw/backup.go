package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/operator/backup"
)

// maxQuestionWait allows for a turn's waits for people, which the run limit does not count.
const maxQuestionWait = 30 * time.Minute

func backupCommand() *cobra.Command {
	opts := backup.Options{Version: buildVersion()}
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the agents, their sessions and the settings to one file",
		Long: "Write the database, the workspaces with their checkpoints, disclaw.yaml and profiles.d to one archive, but never .env.\n" +
			"The bot can go on running: each workspace is copied as of one moment, and its messages wait meanwhile.\n" +
			"Under Compose, give a plain name: the file lands beside .env.",
		Example:           "  disclaw backup ~/backup.tar.gz\n  docker compose exec disclaw disclaw backup backup.tar.gz",
		Args:              oneFile,
		ValidArgsFunction: completeFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := loadConfig(config.Needs{})
			if err != nil {
				return err
			}
			file, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			opts.MaxWait = cfg.RunLimit + maxQuestionWait
			opts.Progress = func(sentence string) { note(cmd, "%s", sentence) }
			report, err := backup.Create(cmd.Context(), backup.InstallationOf(cfg), file, opts)
			if err != nil {
				return err
			}
			return printReport(cmd, report, fmt.Sprintf("Backed up %s to %s. It holds every conversation, so keep it private. .env is not in it.",
				notice.Counted(report.Agents, "agent"), file))
		},
	}
	cmd.Flags().BoolVar(&opts.Overwrite, "force", false, "replace FILE if it exists")
	return withJSON(cmd)
}

func oneFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" || args[0] == "-" {
		return fmt.Errorf("name one file, as in `%s backup.tar.gz`", cmd.CommandPath())
	}
	return nil
}

// printReport fails if anything was left out, so that a script notices.
func printReport(cmd *cobra.Command, report backup.Report, summary string) error {
	if err := printResult(cmd, report, strings.Join(append(report.Notes, summary), "\n")); err != nil {
		return err
	}
	if report.Missed > 0 {
		return fmt.Errorf("the %s is done, but without %d of the files and folders; see above", cmd.Name(), report.Missed)
	}
	if len(report.Changing) > 0 {
		return fmt.Errorf("the backup is done, but the files of %s are not of one moment; see above", strings.Join(report.Changing, ", "))
	}
	return nil
}

func restoreCommand() *cobra.Command {
	var agent string
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup into an installation that has no agents, or bring one agent back",
		Long: "Put a backup into this installation, which must be stopped and have no agents. Sessions resume.\n" +
			"What was unfinished, or has been written or come due since, is offered with a button, and does not run by itself.\n" +
			"With --agent, one agent of the backup joins those that are here, and the settings stay as they are.",
		Example:           "  disclaw restore backup.tar.gz\n  disclaw restore --agent research backup.tar.gz\n  docker compose run --rm disclaw restore backup.tar.gz",
		Args:              oneFile,
		ValidArgsFunction: completeFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := loadConfig(config.Needs{})
			if err != nil {
				return err
			}
			const asOf = "2006-01-02 15:04 MST"
			if cmd.Flags().Changed("agent") {
				report, err := backup.RestoreAgent(cmd.Context(), backup.InstallationOf(cfg), args[0], agent)
				if err != nil {
					return err
				}
				return printReport(cmd, report, fmt.Sprintf("Restored %s as of %s. Start the bot, which gives it a channel.", agent, report.Created.Format(asOf)))
			}
			report, err := backup.Restore(cmd.Context(), backup.InstallationOf(cfg), args[0])
			if err != nil {
				return err
			}
			return printReport(cmd, report, fmt.Sprintf("Restored %s as of %s. Stop the old installation before you start this one.",
				notice.Counted(report.Agents, "agent"), report.Created.Format(asOf)))
		},
	}
	cmd.Flags().StringVar(&agent, "agent", "", "bring back only the deleted agent with this `NAME`")
	return withJSON(cmd)
}

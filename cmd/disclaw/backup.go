package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/backup"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/words"
)

func backupCommand() *cobra.Command {
	opts := backup.Options{Version: buildVersion()}
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the agents, their sessions and the settings to one file",
		Long: "Write the database, the workspaces, disclaw.yaml and profiles.d to one archive, but never .env.\n" +
			"The bot can go on running. Under Compose, give a plain name: the file lands beside .env.",
		Example:           "  disclaw backup ~/backup.tar.gz\n  docker compose exec disclaw disclaw backup backup.tar.gz",
		Args:              oneFile,
		ValidArgsFunction: completeFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := findInstallation()
			if err != nil {
				return err
			}
			file, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			report, err := backup.Create(cmd.Context(), in, file, opts)
			if err != nil {
				return err
			}
			return tell(cmd, report, fmt.Sprintf("Backed up %s to %s. It holds every conversation, so keep it private. .env is not in it.",
				words.Counted(report.Agents, "agent"), file))
		},
	}
	cmd.Flags().BoolVar(&opts.Overwrite, "force", false, "replace FILE if it exists")
	jsonFlag(cmd)
	return cmd
}

func oneFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" || args[0] == "-" {
		return fmt.Errorf("name one file, as in `%s backup.tar.gz`", cmd.CommandPath())
	}
	return nil
}

func findInstallation() (backup.Installation, error) {
	cfg, err := loadConfig(config.Needs{})
	if err != nil {
		return backup.Installation{}, err
	}
	return backup.Installation{Home: cfg.Home, Settings: cfg.Dir, Workspaces: cfg.WorkspacesRoot}, nil
}

// archiveReport is the result of a backup or a restore.
type archiveReport struct {
	Created time.Time `json:"created"`
	Agents  int       `json:"agents"`
	Notes   []string  `json:"notes,omitempty"`
	Missed  int       `json:"missed"`
}

// tell fails if anything was left out, so that a script notices.
func tell(cmd *cobra.Command, report backup.Report, summary string) error {
	if err := outputOf(cmd).print(archiveReport(report), strings.Join(append(report.Notes, summary), "\n")); err != nil {
		return err
	}
	if report.Missed > 0 {
		return fmt.Errorf("the %s is done, but without %d of the files and folders; see above", cmd.Name(), report.Missed)
	}
	return nil
}

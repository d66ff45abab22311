// Disclaw turns a Discord server into a team of Claude Code agents.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/api"
	"github.com/disclaw/disclaw/internal/config"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "disclaw:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "disclaw",
		Short:         "Turn a Discord server into a team of Claude Code agents",
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(setupCommand(), serveCommand(), doctorCommand(), dashboardCommand(), healthCommand(), backupCommand(), restoreCommand(), demoCommand(), versionCommand())
	return root
}

func loadConfig(needs config.Needs) (*config.Config, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return config.Load(config.Source{WorkDir: dir, Env: os.Environ(), Needs: needs})
}

// connect finds the running bot.
func connect() (*api.Client, error) {
	cfg, err := loadConfig(config.Needs{})
	if err != nil {
		return nil, err
	}
	return api.Connect(cfg.Home)
}

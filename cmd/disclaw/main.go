// Disclaw turns a Discord server into a team of Claude Code agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/operator/console"
)

func main() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	os.Exit(execute(console.OnInterrupt(signals, os.Exit), rootCommand(), os.Args[1:]))
}

func execute(ctx context.Context, root *cobra.Command, args []string) (code int) {
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if cause := context.Cause(ctx); cause != nil && errors.Is(err, context.Canceled) && !errors.Is(err, cause) {
		err = cause
	}
	return printError(cmd, args, err)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "disclaw",
		Short: "Turn a Discord server into a team of Claude Code agents",
		Long: "Turn a Discord server into a team of Claude Code agents.\n\n" +
			"To see it work with no account, run `disclaw demo`. To run it, begin with `disclaw setup`.\n" +
			"Under Compose, `docker compose up` serves, and `docker compose run --rm` goes before the others.",
		Example: "  disclaw setup\n  disclaw agent new scout --profile researcher\n  disclaw serve\n" +
			"  disclaw ask scout \"What is new in Go?\"   # from a second terminal",
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	cobra.EnableCommandSorting = false
	group("Getting started:", demoCommand(), setupCommand(), serveCommand())
	group("Working with agents:", agentCommand(), askCommand(), dashboardCommand())
	group("Looking after it:", doctorCommand(), healthCommand(), backupCommand(), restoreCommand(), pushCommand())
	root.AddCommand(versionCommand())
	addCompletion(root)
	return root
}

// requireSubcommand makes a command fail for a word that is none of its subcommands, where cobra would
// print the help and succeed.
func requireSubcommand(cmd *cobra.Command) *cobra.Command {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return fmt.Errorf("`%s` has no command %q; choose one of %s", cmd.CommandPath(), args[0], strings.Join(names, ", "))
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return cmd
}

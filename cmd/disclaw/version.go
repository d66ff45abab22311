package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/images"
)

// version is set by the linker. A binary from `go install` has its module's version instead.
var version string

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "dev"
}

type versions struct {
	DisClaw string `json:"disclaw"`
	Claude  string `json:"claude"`
	System  string `json:"system"`
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of DisClaw and of the claude CLI in its images",
		Example: "  disclaw version\n  disclaw version --json",
		Args:    cobra.NoArgs,
	}
	output := jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		v := versions{buildVersion(), images.CLIVersion, runtime.GOOS + "/" + runtime.GOARCH}
		return output.print(v, fmt.Sprintf("disclaw %s (claude %s)", v.DisClaw, v.Claude))
	}
	return cmd
}

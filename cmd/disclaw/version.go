package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/operator/push"
)

// The linker sets one of these. The image uses the file, so that a new commit needs no new binary.
// A binary from `go install` has its module's version instead.
var version, versionFile string

func buildVersion() string {
	if version != "" {
		return version
	}
	if text, _ := os.ReadFile(versionFile); len(text) > 0 {
		return strings.TrimSpace(string(text))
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
	// Images lets `disclaw push` check the orchestrator's image against itself.
	Images []string `json:"images"`
}

func versionCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "version",
		Short:   "Print the versions of DisClaw and of the claude CLI in its images",
		Example: "  disclaw version\n  disclaw version --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			tags, err := push.BuiltinTags()
			if err != nil {
				return err
			}
			v := versions{buildVersion(), images.CLIVersion, runtime.GOOS + "/" + runtime.GOARCH, tags}
			return printResult(cmd, v, fmt.Sprintf("disclaw %s (claude %s)", v.DisClaw, v.Claude))
		},
	})
}

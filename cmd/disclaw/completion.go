package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/app"
	"github.com/disclaw/disclaw/internal/config"
)

// addCompletion adds cobra's command, with examples, and makes it fail for a shell that it lacks.
func addCompletion(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	completion.Short = "Print the script that lets a shell complete commands, agents and profiles"
	examples := map[string]string{
		"bash":       "source <(disclaw completion bash)",
		"zsh":        "source <(disclaw completion zsh)",
		"fish":       "disclaw completion fish | source",
		"powershell": "disclaw completion powershell | Out-String | Invoke-Expression",
	}
	var lines []string
	for _, shell := range completion.Commands() {
		shell.Example = "  " + examples[shell.Name()]
		lines = append(lines, shell.Example)
	}
	completion.Example = strings.Join(lines, "\n")
	requireSubcommand(completion)
}

// completeAgent completes a first argument. After any error, there is nothing to offer.
func completeAgent(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if cfg, err := loadConfig(config.Needs{}); err == nil && len(args) == 0 {
		names, _ = app.AgentNames(cmd.Context(), cfg)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeProfile(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	cfg, err := loadConfig(config.Needs{})
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if set, err := cfg.Profiles(); err == nil {
		for _, profile := range set.All() {
			names = append(names, cobra.CompletionWithDesc(profile.Name, profile.Description))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeFile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/operator/console"
	"github.com/disclaw/disclaw/internal/web/api"
)

// printed is the annotation of a command that has given its result.
const printed = "printed"

// withJSON lets a command give its result for programs.
func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print the result, or the error, as JSON")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json") // not every command has the flag
	return wanted
}

// printResult writes the result for people, or with --json for programs.
func printResult(cmd *cobra.Command, result any, forPeople string) error {
	cmd.Annotations = map[string]string{printed: "yes"}
	if wantsJSON(cmd) {
		return printJSON(cmd, result)
	}
	return printText(cmd, forPeople+"\n")
}

func printJSON(cmd *cobra.Command, result any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(result); err != nil {
		return err
	}
	return printText(cmd, text.String())
}

// printText escapes control characters, but only for a terminal.
func printText(cmd *cobra.Command, text string) error {
	if console.IsTerminal(cmd.OutOrStdout()) {
		text = console.Sanitize(text)
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text)
	return err
}

// note prints, on standard error, something that is not part of the result.
func note(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), console.Sanitize(fmt.Sprintf(format, args...)))
}

// printError prints a command's error, and returns the code to exit with. A program that asked
// for JSON gets one object, which is the result if there was one.
func printError(cmd *cobra.Command, args []string, err error) (code int) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	// The flags may not have been read as far as --json.
	if (wantsJSON(cmd) || slices.Contains(args, "--json")) && cmd.Annotations[printed] == "" {
		_ = printJSON(cmd, api.Error{Message: err.Error()}) // the line below remains
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "disclaw:", console.Sanitize(err.Error()))
	if exit, ok := errors.AsType[console.ExitError](err); ok {
		return exit.Code
	}
	return console.ExitFailure
}

package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"
)

// An output is a command's way of giving its result: for people, or with --json for programs.
type output struct {
	cmd    *cobra.Command
	asJSON bool
}

func jsonFlag(cmd *cobra.Command) *output {
	o := &output{cmd: cmd}
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print the result as JSON")
	return o
}

func (o *output) print(result any, inWords string) error {
	if !o.asJSON {
		_, err := fmt.Fprintln(o.cmd.OutOrStdout(), inWords)
		return err
	}
	encoder := json.NewEncoder(o.cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

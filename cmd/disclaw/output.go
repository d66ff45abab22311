package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
)

// An output is a command's way of giving its result: for people, or with --json for programs.
// It is the value of that flag.
type output struct {
	cmd             *cobra.Command
	asJSON, printed bool
}

func jsonFlag(cmd *cobra.Command) *output {
	o := &output{cmd: cmd}
	cmd.Flags().VarPF(o, "json", "", "print the result, or the error, as JSON").NoOptDefVal = "true"
	return o
}

func outputOf(cmd *cobra.Command) *output {
	if flag := cmd.Flags().Lookup("json"); flag != nil {
		return flag.Value.(*output)
	}
	return &output{cmd: cmd}
}

func (o *output) Set(text string) (err error) {
	o.asJSON, err = strconv.ParseBool(text)
	return err
}

func (o *output) String() string { return strconv.FormatBool(o.asJSON) }
func (*output) Type() string     { return "bool" }
func (*output) IsBoolFlag() bool { return true }

// print gives a program every byte, and a terminal none that would command it.
func (o *output) print(result any, inWords string) error {
	o.printed = true
	out, text := o.cmd.OutOrStdout(), inWords+"\n"
	if o.asJSON {
		var data bytes.Buffer
		encoder := json.NewEncoder(&data)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(result); err != nil {
			return err
		}
		text = data.String()
	}
	if isTerminal(out) {
		text = harmless(text)
	}
	_, err := fmt.Fprint(out, text)
	return err
}

// note tells a person something that is no part of the result.
func note(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), harmless(fmt.Sprintf(format, args...)))
}

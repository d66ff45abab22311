package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/orchestrator"
)

// commands is the registry. Each command lives in a file of its own.
var commands = []command{
	newAgent,
}

// A command is a slash command. It runs only for members, may take up to commandTimeout, and
// returns its answer as Markdown. An error is shown through orchestrator.Explain.
type command struct {
	name, description string
	// options list the required ones first.
	options []parameter
	run     func(context.Context, call) (string, error)
}

// A call is one use of a command.
type call struct {
	orch      *orchestrator.Orchestrator
	from      orchestrator.Person
	arguments []api.Argument
}

// A parameter is an option of any type.
type parameter interface {
	declaration() api.Option
	suggestions(ctx context.Context, c call, typed string) []api.Choice
}

// An option is a typed parameter of a command.
type option[T string | int | bool] struct {
	name, description string
	required          bool
	// suggest completes what has been typed. People can still send any value.
	suggest func(ctx context.Context, c call, typed string) []api.Choice
}

// of returns the option's value in a call, or zero if it was left out.
func (o option[T]) of(c call) T {
	var value T
	for _, argument := range c.arguments {
		if argument.Name == o.name {
			_ = json.Unmarshal(argument.Value, &value) // Discord holds values to the declared type
		}
	}
	return value
}

func (o option[T]) declaration() api.Option {
	declared := api.Option{Name: o.name, Description: o.description, Required: o.required, Autocomplete: o.suggest != nil}
	switch any(*new(T)).(type) {
	case string:
		declared.Type = api.OptionString
	case int:
		declared.Type = api.OptionInteger
	case bool:
		declared.Type = api.OptionBoolean
	}
	return declared
}

func (o option[T]) suggestions(ctx context.Context, c call, typed string) []api.Choice {
	if o.suggest == nil {
		return nil
	}
	return o.suggest(ctx, c, typed)
}

func declarations() []api.Command {
	var all []api.Command
	for _, c := range commands {
		declared := api.Command{Name: c.name, Description: c.description}
		for _, o := range c.options {
			declared.Options = append(declared.Options, o.declaration())
		}
		all = append(all, declared)
	}
	return all
}

// findCommand stands in for a command that an older version registered.
func findCommand(name string) command {
	for _, c := range commands {
		if c.name == name {
			return c
		}
	}
	return command{run: func(context.Context, call) (string, error) {
		return "", orchestrator.Problem("That command no longer exists. Type / to see the ones that do.")
	}}
}

func commandList() string {
	var lines []string
	for _, c := range commands {
		lines = append(lines, fmt.Sprintf("- `/%s`: %s", c.name, c.description))
	}
	return strings.Join(lines, "\n")
}

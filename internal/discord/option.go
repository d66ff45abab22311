package discord

import (
	"context"
	"encoding/json"

	"github.com/disclaw/disclaw/internal/discord/api"
)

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

package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
)

// A parameter is an option of any type.
type parameter interface {
	declaration() *discordgo.ApplicationCommandOption
	suggestions(ctx context.Context, c call) []client.Choice
}

// An option is a typed parameter of a command.
type option[T string | int | bool] struct {
	name, description string
	required          bool
	// suggest completes what has been typed. People can still send any value.
	suggest action[[]client.Choice]
	// labelled says that the suggestions come from labelledChoice. Discord sends a label in place of
	// its value if the person has touched the text, so only what precedes labelSeparator counts.
	labelled bool
	// kind makes a string option one that people pick a user or a role in. choices fix its values.
	kind    discordgo.ApplicationCommandOptionType
	choices []*client.Choice
}

const labelSeparator = "·"

// labelledChoice suggests a value, which must not hold labelSeparator, with what tells it from others.
func labelledChoice(value string, details ...string) client.Choice {
	text := value
	for _, detail := range details {
		if detail != "" {
			text += " " + labelSeparator + " " + detail
		}
	}
	return client.Choice{Name: render.Label(text, client.ChoiceLimit), Value: value}
}

// given returns nil if the option was left out, so that this differs from a zero value.
func (o option[T]) given(c call) *T {
	at := slices.IndexFunc(c.arguments, func(argument client.Argument) bool { return argument.Name == o.name })
	if at < 0 {
		return nil
	}
	value := new(T)
	_ = json.Unmarshal(c.arguments[at].Value, value) // Discord holds values to the declared type
	if text, isText := any(value).(*string); isText && o.labelled {
		before, _, _ := strings.Cut(*text, labelSeparator)
		*text = strings.TrimSpace(before)
	}
	return value
}

// of returns the option's value in a call, or zero if it was left out.
func (o option[T]) of(c call) T { return *cmp.Or(o.given(c), new(T)) }

// number reads the number of a schedule or a watch. For other text it returns 0, which none has.
func number(text string) int64 {
	id, _ := strconv.ParseInt(text, 10, 64)
	return id
}

func (o option[T]) declaration() *discordgo.ApplicationCommandOption {
	declared := &discordgo.ApplicationCommandOption{Name: o.name, Description: o.description, Required: o.required, Autocomplete: o.suggest != nil, Choices: o.choices}
	switch any(*new(T)).(type) {
	case string:
		declared.Type = cmp.Or(o.kind, discordgo.ApplicationCommandOptionString)
	case int:
		declared.Type = discordgo.ApplicationCommandOptionInteger
	case bool:
		declared.Type = discordgo.ApplicationCommandOptionBoolean
	}
	return declared
}

func (o option[T]) suggestions(ctx context.Context, c call) []client.Choice {
	if o.suggest == nil {
		return nil
	}
	c.typed = option[string](o).of(c)
	choices, _ := o.suggest(ctx, c) // a value can be typed without suggestions
	return choices
}

func suggestWords(words ...string) action[[]client.Choice] {
	return func(_ context.Context, c call) (choices []client.Choice, _ error) {
		for _, word := range words {
			if c.matches(word) {
				choices = append(choices, client.Choice{Name: word, Value: word})
			}
		}
		return choices, nil
	}
}

// matches reports whether a name in lower case holds what has been typed.
func (c call) matches(name string) bool {
	return strings.Contains(name, strings.ToLower(strings.TrimSpace(c.typed)))
}

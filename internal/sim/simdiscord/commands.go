package simdiscord

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	optionSubcommand = 1
	optionGroup      = 2
	optionString     = 3
	optionInteger    = 4
	optionBoolean    = 5
	optionUser       = 6
	optionChannel    = 7
	optionRole       = 8
	optionNumber     = 10
	optionAttachment = 11
)

// Command is a registered slash command.
type Command struct {
	ID          string          `json:"id"`
	Type        int             `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Permissions *Permission     `json:"default_member_permissions"`
	Options     []CommandOption `json:"options,omitempty"`
}

// CommandOption is an option or a subcommand.
type CommandOption struct {
	Type         int             `json:"type"`
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	Required     bool            `json:"required,omitempty"`
	Autocomplete bool            `json:"autocomplete,omitempty"`
	MaxLength    int             `json:"max_length,omitempty"`
	Choices      []Choice        `json:"choices,omitempty"`
	Options      []CommandOption `json:"options,omitempty"`
}

// Choice is a fixed or suggested value: a string or a float64.
type Choice struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

var commandName = regexp.MustCompile(`^[-_'\p{L}\p{N}]+$`)

func (s *Server) overwriteCommands(c *call) (any, *refusal) {
	var commands []Command
	if refused := c.decode(&commands); refused != nil {
		return nil, refused
	}
	f := form{}
	f.count("commands", len(commands), 0, 100)
	size := f.options(each(commands, func(c Command) CommandOption {
		return CommandOption{Type: optionSubcommand, Name: c.Name, Description: c.Description, Options: c.Options}
	}))
	f.require(slices.Max(append(size, 0)) <= 8000, "commands", "Command exceeds maximum size (8000)")
	if refused := f.refusal(); refused != nil {
		return nil, refused
	}
	for i, command := range commands {
		known, _ := c.guild.command(command.Name)
		commands[i].ID, commands[i].Type = cmp.Or(known.ID, s.newID()), 1
	}
	c.guild.commands = commands
	return each(commands, func(command Command) json.RawMessage {
		return with(command, `"application_id":"`+s.bot.ID+`","guild_id":"`+c.guild.id+`","version":"`+s.newID()+`"`)
	}), nil
}

func (g *guild) command(name string) (Command, bool) {
	if i := slices.IndexFunc(g.commands, func(c Command) bool { return c.Name == name }); i >= 0 {
		return g.commands[i], true
	}
	return Command{}, false
}

// options checks one level and all below it, and gives each entry's size in characters.
func (f form) options(options []CommandOption) (sizes []int) {
	var seen []string
	for i, o := range options {
		f.require(len([]rune(o.Name)) <= 32 && commandName.MatchString(o.Name) && o.Name == strings.ToLower(o.Name), o.Name+".name", "Command name is invalid")
		f.require(!slices.Contains(seen, o.Name), o.Name+".name", "Must be unique.")
		seen = append(seen, o.Name)
		f.text(o.Name+".description", o.Description, 1, 100)
		f.require(optionSubcommand <= o.Type && o.Type <= optionAttachment, o.Name+".type", "Unknown option type.")
		f.require((o.Type <= optionGroup) == (options[0].Type <= optionGroup), o.Name+".type", "Subcommands and options cannot be mixed.")
		f.require(i == 0 || !o.Required || options[i-1].Required, o.Name+".required", "Required options must come first.")
		f.require(!o.Autocomplete || len(o.Choices) == 0, o.Name+".autocomplete", "Cannot be combined with choices.")
		f.count(o.Name+".options", len(o.Options), 0, 25)
		size := utf8.RuneCountInString(o.Name+o.Description) + f.choices(o.Choices)
		for _, inner := range f.options(o.Options) {
			size += inner
		}
		sizes = append(sizes, size)
	}
	return sizes
}

func (f form) choices(choices []Choice) (size int) {
	f.count("choices", len(choices), 0, 25)
	for _, choice := range choices {
		text, _ := choice.Value.(string)
		f.text("choices.name", choice.Name, 1, 100)
		f.text("choices.value", text, 0, 100)
		f.require(choice.Value != nil, "choices.value", "This field is required.")
		size += utf8.RuneCountInString(choice.Name + text)
	}
	return size
}

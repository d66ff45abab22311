package api

import (
	"context"
	"encoding/json"
	"net/http"
)

// The types of Interaction.
const (
	InteractionCommand      = 2
	InteractionAutocomplete = 4
)

// The types of Option.
const (
	OptionString  = 3
	OptionInteger = 4
	OptionBoolean = 5
)

// Discord's limits on suggestions.
const (
	MaxChoices  = 25
	ChoiceLimit = 100
)

const (
	callbackReply   = 4
	callbackDefer   = 5
	callbackChoices = 8
)

// A Command is a slash command as it is registered.
type Command struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Options     []Option `json:"options,omitempty"`
}

// An Option is a parameter of a Command.
type Option struct {
	Type         int    `json:"type"`
	Name         string `json:"name"`
	Description  string `json:"description"`
	Required     bool   `json:"required,omitempty"`
	Autocomplete bool   `json:"autocomplete,omitempty"`
}

// A Choice is a suggested value.
type Choice struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// An Interaction is a use of a command. It must be answered or deferred within three seconds.
type Interaction struct {
	ID            string `json:"id"`
	Type          int    `json:"type"`
	ApplicationID string `json:"application_id"`
	Token         string `json:"token"`
	GuildID       string `json:"guild_id"`
	ChannelID     string `json:"channel_id"`
	Member        Member `json:"member"`
	Data          struct {
		Name    string     `json:"name"`
		Options []Argument `json:"options"`
	} `json:"data"`
}

// An Argument is the value given for an Option.
type Argument struct {
	Name    string          `json:"name"`
	Value   json.RawMessage `json:"value"`
	Focused bool            `json:"focused"`
}

// SetCommands replaces the application's commands in a guild.
func (c *Client) SetCommands(ctx context.Context, application, guild string, commands []Command) error {
	return c.send(ctx, http.MethodPut, "/applications/"+application+"/guilds/"+guild+"/commands", commands)
}

// Reply answers an interaction. A private answer is seen only by the person who asked.
func (c *Client) Reply(ctx context.Context, to Interaction, text string, private bool) error {
	body := Draft{Content: text}.body()
	if private {
		body.Flags |= flagEphemeral
	}
	return c.callback(ctx, to, callbackReply, body)
}

// Defer promises an answer through EditReply within fifteen minutes.
func (c *Client) Defer(ctx context.Context, to Interaction) error {
	return c.callback(ctx, to, callbackDefer, nil)
}

// EditReply replaces the answer to an interaction.
func (c *Client) EditReply(ctx context.Context, to Interaction, text string) error {
	path := "/webhooks/" + to.ApplicationID + "/" + to.Token + "/messages/@original"
	return c.send(ctx, http.MethodPatch, path, Draft{Content: text}.body())
}

// Suggest answers an autocomplete interaction with the first choices that fit.
func (c *Client) Suggest(ctx context.Context, to Interaction, choices []Choice) error {
	return c.callback(ctx, to, callbackChoices, struct {
		Choices []Choice `json:"choices"`
	}{append([]Choice{}, choices[:min(len(choices), MaxChoices)]...)})
}

func (c *Client) callback(ctx context.Context, to Interaction, kind int, data any) error {
	return c.send(ctx, http.MethodPost, "/interactions/"+to.ID+"/"+to.Token+"/callback", struct {
		Type int `json:"type"`
		Data any `json:"data,omitempty"`
	}{kind, data})
}

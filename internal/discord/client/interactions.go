package client

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/bwmarrin/discordgo"
)

// Discord's limits on suggestions, components and forms.
const (
	MaxChoices     = 25
	ChoiceLimit    = 100
	MaxRows        = 5
	ButtonsInRow   = 5
	CustomIDLimit  = 100
	LabelLimit     = 80
	FormLabelLimit = 45
	FormTextLimit  = 4000
)

// A Choice is a suggested value.
type Choice = discordgo.ApplicationCommandOptionChoice

// An Interaction is a use of a command, a component or a form.
// It must be answered or deferred within three seconds.
type Interaction struct {
	ID            string                    `json:"id"`
	Type          discordgo.InteractionType `json:"type"`
	ApplicationID string                    `json:"application_id"`
	Token         string                    `json:"token"`
	GuildID       string                    `json:"guild_id"`
	Channel       Channel                   `json:"channel"`
	Member        Member                    `json:"member"`
	Data          struct {
		Name     string     `json:"name"`
		Options  []Argument `json:"options"`
		CustomID string     `json:"custom_id"`
		Values   []string   `json:"values"`
		Fields   []struct {
			Input struct {
				Value string `json:"value"`
			} `json:"component"`
		} `json:"components"`
	} `json:"data"`
}

// Input returns what was picked in a select, or typed into a form.
func (i Interaction) Input() []string {
	input := i.Data.Values
	for _, field := range i.Data.Fields {
		input = append(input, field.Input.Value)
	}
	return input
}

// An Argument is the value given for an option.
type Argument struct {
	Name    string          `json:"name"`
	Value   json.RawMessage `json:"value"`
	Focused bool            `json:"focused"`
	// Options are the arguments of a subcommand.
	Options []Argument `json:"options"`
}

// SetCommands replaces the application's commands in a guild.
func (c *Client) SetCommands(ctx context.Context, application, guild string, commands []*discordgo.ApplicationCommand) error {
	return c.send(ctx, http.MethodPut, "/applications/"+application+"/guilds/"+guild+"/commands", commands)
}

// Reply answers an interaction, without files. A private answer is seen only by the person who asked.
func (c *Client) Reply(ctx context.Context, to Interaction, draft Draft, private bool) error {
	return c.callback(ctx, to, discordgo.InteractionResponseChannelMessageWithSource, draft.body(privacy(private)))
}

// Defer promises an answer through EditReply within fifteen minutes.
func (c *Client) Defer(ctx context.Context, to Interaction, private bool) error {
	return c.callback(ctx, to, discordgo.InteractionResponseDeferredChannelMessageWithSource, struct {
		Flags discordgo.MessageFlags `json:"flags"`
	}{privacy(private)})
}

// EditReply replaces the answer to an interaction.
func (c *Client) EditReply(ctx context.Context, to Interaction, draft Draft) error {
	return c.send(ctx, http.MethodPatch, to.webhook()+"/messages/@original", draft.body(0))
}

// Acknowledge answers a click or a form without showing anything.
func (c *Client) Acknowledge(ctx context.Context, to Interaction) error {
	return c.callback(ctx, to, discordgo.InteractionResponseDeferredMessageUpdate, nil)
}

// FollowUp adds a private message to an interaction that has been answered.
func (c *Client) FollowUp(ctx context.Context, to Interaction, draft Draft) error {
	return c.send(ctx, http.MethodPost, to.webhook(), draft.body(discordgo.MessageFlagsEphemeral))
}

func (i Interaction) webhook() string { return "/webhooks/" + i.ApplicationID + "/" + i.Token }

func privacy(private bool) discordgo.MessageFlags {
	if private {
		return discordgo.MessageFlagsEphemeral
	}
	return 0
}

// Suggest answers an autocomplete interaction with the first choices that fit.
func (c *Client) Suggest(ctx context.Context, to Interaction, choices []Choice) error {
	return c.callback(ctx, to, discordgo.InteractionApplicationCommandAutocompleteResult, struct {
		Choices []Choice `json:"choices"`
	}{append([]Choice{}, choices[:min(len(choices), MaxChoices)]...)})
}

func (c *Client) callback(ctx context.Context, to Interaction, kind discordgo.InteractionResponseType, data any) error {
	return c.send(ctx, http.MethodPost, "/interactions/"+to.ID+"/"+to.Token+"/callback", struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data any                               `json:"data,omitempty"`
	}{kind, data})
}

// A Form has one field, which starts with Text.
type Form struct {
	CustomID, Title, Label, Text string
}

// ShowForm answers with a form, which comes back as an interaction with its CustomID.
func (c *Client) ShowForm(ctx context.Context, to Interaction, form Form) error {
	const labelComponent = 18 // which discordgo lacks
	type input struct {
		Type     discordgo.ComponentType  `json:"type"`
		CustomID string                   `json:"custom_id"`
		Style    discordgo.TextInputStyle `json:"style"`
		Value    string                   `json:"value,omitempty"`
	}
	type field struct {
		Type  int    `json:"type"`
		Label string `json:"label"`
		Input input  `json:"component"`
	}
	text := input{discordgo.TextInputComponent, "text", discordgo.TextInputParagraph, form.Text}
	return c.callback(ctx, to, discordgo.InteractionResponseModal, struct {
		CustomID string  `json:"custom_id"`
		Title    string  `json:"title"`
		Fields   []field `json:"components"`
	}{form.CustomID, form.Title, []field{{labelComponent, form.Label, text}}})
}

package commands

import (
	"context"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/feature/sessions"
	"github.com/disclaw/disclaw/store"
)

var (
	rewindTo = option[string]{
		name: "message", description: "The first message to take back", required: true,
		suggest: withAgent(call.channelAgent, suggestMessages), labelled: true,
	}
	rewindFiles = option[bool]{name: "files", description: "Also take back what those turns changed in the files"}
)

var rewindSession = command{
	name: "rewind", description: "Go back to before an earlier message",
	options: []parameter{rewindTo, rewindFiles},
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		if err := c.Sessions.Rewind(ctx, agent, c.message(ctx, agent, store.Rewind, "/rewind"), number(rewindTo.of(c)), rewindFiles.of(c)); err != nil {
			return store.Content{}, err
		}
		return say("The rewind follows any messages ahead of it.")
	}),
}

func suggestMessages(ctx context.Context, c call, agent store.Agent) ([]client.Choice, error) {
	messages, err := c.Sessions.Messages(ctx, c.from, agent, c.channel.ID)
	return c.messageChoices(messages, func(message store.Message) string { return message.Author.Name }), err
}

// messageChoices suggests the messages that hold what has been typed, each with a word on where it is from.
func (c call) messageChoices(messages []store.Message, from func(store.Message) string) (choices []client.Choice) {
	for _, message := range messages {
		id, title := strconv.FormatInt(message.ID, 10), sessions.Title(message)
		if c.matches(strings.ToLower(id + " " + from(message) + " " + title)) {
			choices = append(choices, labelledChoice(id, from(message), title))
		}
	}
	return choices
}

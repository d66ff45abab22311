package commands

import (
	"context"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

var (
	runName      = option[string]{name: "name", description: "Which command or skill", required: true, suggest: withAgent(call.channelAgent, suggestCommands), labelled: true}
	runArguments = option[string]{name: "arguments", description: "What to pass to it"}
)

var runCommand = command{
	name: "run", description: "Run one of the agent's commands or skills",
	options: []parameter{runName, runArguments},
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		const maxEcho = 300
		line, err := c.Files.CommandLine(ctx, c.from, agent, c.channel.ID, runName.of(c), runArguments.of(c))
		if err != nil {
			return store.Content{}, err
		}
		if err := c.Core.Submit(ctx, c.message(ctx, agent, store.Command, line)); err != nil {
			return store.Content{}, err
		}
		return say("Sent to **%s**: %s", agent.Name, notice.Code(notice.Shorten(line, maxEcho)))
	}),
}

func suggestCommands(ctx context.Context, c call, agent store.Agent) (choices []client.Choice, err error) {
	found, err := c.Files.Commands(ctx, c.from, agent, c.channel.ID, c.typed)
	for _, one := range found {
		choices = append(choices, labelledChoice(one.Name, one.Description))
	}
	return choices, err
}

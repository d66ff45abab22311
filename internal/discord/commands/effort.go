package commands

import (
	"context"
	"slices"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var effortLevel = option[string]{
	name: "level", description: "From low to max, or default", required: true,
	suggest: withAgent(call.channelAgent, func(ctx context.Context, c call, _ store.Agent) ([]client.Choice, error) {
		return suggestWords(append(slices.Clone(orchestrator.Efforts), orchestrator.Default)...)(ctx, c)
	}),
}

var chooseEffort = command{
	name: "effort", description: "Choose how hard the model thinks here",
	options: []parameter{effortLevel},
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		effort, err := c.Core.SetEffort(ctx, c.from, agent, c.channel.ID, effortLevel.of(c))
		if err != nil {
			return store.Content{}, err
		}
		return say("From the next turn, the effort here is %s.", describeChoice(effort))
	}),
}

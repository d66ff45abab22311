package commands

import (
	"context"
	"slices"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var modelName = option[string]{
	name: "name", description: "sonnet, opus, haiku, a model's full id, or default for the agent's", required: true,
	suggest: withAgent(call.channelAgent, func(ctx context.Context, c call, _ store.Agent) ([]client.Choice, error) {
		return suggestWords(append(slices.Clone(profiles.ModelFamilies), orchestrator.Default)...)(ctx, c)
	}),
}

var chooseModel = command{
	name: "model", description: "Choose the model for this conversation",
	options: []parameter{modelName},
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		model, err := c.Core.SetModel(ctx, c.from, agent, c.channel.ID, modelName.of(c), c.Budget.LimitsDollars(agent))
		if err != nil {
			return store.Content{}, err
		}
		return say("From the next turn, the model here is %s.", describeChoice(model))
	}),
}

// describeChoice words a model or an effort.
func describeChoice(choice string) string {
	if choice == "" || choice == orchestrator.Default {
		return "Claude Code's default"
	}
	return notice.Code(choice)
}

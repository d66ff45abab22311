package commands

import (
	"context"

	"github.com/disclaw/disclaw/store"
)

// showMemory is private because more people may read the channel than may use the agent.
var showMemory = command{
	name: "memory", description: "Show or erase what the agent remembers", private: true,
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		return c.Instructions.ShowMemory(ctx, c.from, agent)
	}),
}

package commands

import (
	"context"

	"github.com/disclaw/disclaw/store"
)

var showDiff = command{
	name: "diff", description: "Show the latest changes to files that were made here",
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		return c.Checkpoint.Diff(ctx, c.from, agent, c.channel.ID)
	}),
}

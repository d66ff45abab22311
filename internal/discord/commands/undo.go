package commands

import (
	"context"

	"github.com/disclaw/disclaw/store"
)

var undoRun = command{
	name: "undo", description: "Take back the latest changes to files and branches that were made here",
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		return c.Checkpoint.Undo(ctx, c.from, agent, c.channel.ID)
	}),
}

package commands

import (
	"context"

	"github.com/disclaw/disclaw/store"
)

var newSession = command{
	name: "new", description: "Start a fresh session here",
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		if err := c.Core.Submit(ctx, c.message(ctx, agent, store.Reset, "")); err != nil {
			return store.Content{}, err
		}
		return say("Messages from here on go to a fresh session. The workspace stays as it is.")
	}),
}

package discord

import (
	"context"

	"github.com/disclaw/disclaw/store"
)

var stopRun = command{
	name: "stop", description: "Stop what the agent is doing",
	options: []parameter{agentOption},
	run: func(ctx context.Context, c call) (store.Content, error) {
		agent, err := c.agent(ctx)
		if err == nil {
			err = c.orch.Stop(ctx, c.from, agent)
		}
		if err != nil {
			return store.Content{}, err
		}
		return say("Stopping **%s**. The session is kept.", agent.Name)
	},
}

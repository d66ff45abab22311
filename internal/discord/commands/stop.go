package commands

import (
	"context"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

var stopRun = command{
	name: "stop", description: "Stop the turn here, or all the turns of a named agent",
	options: []parameter{agentOption},
	run: withAgent(call.namedAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		var stopped store.Message
		var err error
		if agentOption.of(c) != "" {
			err = c.Core.Stop(ctx, c.from, agent)
		} else {
			stopped, err = c.Core.StopIn(ctx, c.from, agent, c.channel.ID)
		}
		switch {
		case err != nil:
			return store.Content{}, err
		case stopped.State == store.Queued && !stopped.Began:
			return say("Cancelled the message from %s that was waiting here. It will not run.", notice.Code(stopped.Author.Name))
		}
		return say("Stopping **%s**. The session is kept.", agent.Name)
	}),
}

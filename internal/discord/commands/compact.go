package commands

import (
	"context"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var compactSession = command{
	name: "compact", description: "Summarise the session to free context",
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		status, err := c.Core.Status(ctx, c.from, agent, c.channel.ID)
		if err != nil {
			return store.Content{}, err
		}
		// A first run has a session by the time that this has its turn.
		if status.Session.EngineID == "" && (status.Running == nil || status.Running.ChannelID != c.channel.ID) {
			return store.Content{}, orchestrator.Problem("There is no session here yet, so there is nothing to compact.")
		}
		if err := c.Core.Submit(ctx, c.message(ctx, agent, store.Command, "/compact")); err != nil {
			return store.Content{}, err
		}
		if status.Running != nil || len(status.Queued) > 0 {
			return say("The session will be compacted after the messages ahead of this.")
		}
		return say("Compacting the session.")
	}),
}

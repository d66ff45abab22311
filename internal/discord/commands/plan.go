package commands

import (
	"context"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var planText = option[string]{name: "text", description: "What to plan", required: true}

var planChange = command{
	name: "plan", description: "Get a plan to approve before anything changes",
	options: []parameter{planText},
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		const maxEcho = 300
		message := c.message(ctx, agent, store.Say, strings.TrimSpace(planText.of(c)))
		if message.Text == "" {
			return store.Content{}, orchestrator.Problem("Put what the agent should plan in `text`.")
		}
		message.Mode = store.Planning
		if err := c.Core.Submit(ctx, message); err != nil {
			return store.Content{}, err
		}
		return say("**%s** will plan this, and change nothing until you approve: %s", agent.Name, notice.Code(notice.Shorten(message.Text, maxEcho)))
	}),
}

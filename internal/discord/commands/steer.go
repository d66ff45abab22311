package commands

import (
	"context"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var steerText = option[string]{name: "text", description: "What the agent should know or do", required: true}

var steerRun = command{
	name: "steer", description: "Add to the running turn",
	options: []parameter{steerText},
	run: func(ctx context.Context, c call) (store.Content, error) {
		const maxEcho = 300
		text := strings.TrimSpace(steerText.of(c))
		if text == "" {
			return store.Content{}, orchestrator.Problem("Put what the agent should know or do in `text`.")
		}
		agent, err := c.channelAgent(ctx)
		if err != nil {
			return store.Content{}, err
		}
		steered, err := c.Core.Steer(ctx, c.message(ctx, agent, store.Say, text))
		if err != nil {
			return store.Content{}, err
		}
		echo := notice.Code(notice.Shorten(text, maxEcho))
		if steered {
			return say("Added to the running turn: %s", echo)
		}
		return say("No turn here could take it, so it is queued as a message: %s", echo)
	},
}

package commands

import (
	"context"
	"fmt"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// showPreview is private because a link is personal.
var showPreview = command{
	name: "preview", description: "Get your link to the app that the agent runs here, or stop it", private: true,
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		return c.Preview.Show(ctx, c.from, agent, c.channel.ID)
	}),
}

// press acts on a click. Only a preview's Open has more than a notice for its answer.
func (c call) press(ctx context.Context, action string, input []string) (store.Content, error) {
	if argument, opens := strings.CutPrefix(action, preview.OpenVerb+":"); opens {
		return c.Preview.Open(ctx, c.from, argument)
	}
	answer, err := c.Core.Press(ctx, c.from, action, input)
	return store.Content{Notice: answer}, err
}

// describePreviews has a line for the conversation's preview, and in the agent's channel one for those of its tasks.
func (c call) describePreviews(ctx context.Context, agent store.Agent, status orchestrator.Status, channelID string) (text string, err error) {
	tree := agent.Tree()
	if status.Task.ID != 0 {
		tree = status.Task.Tree()
	}
	previews, err := c.Preview.List(ctx, agent)
	var inTasks []string
	for _, p := range previews {
		if p.Tree == tree {
			text = render.Words(c.Preview.Describe(p)) + " See `/preview`.\n"
		} else if channelID == agent.ChannelID {
			inTasks = append(inTasks, fmt.Sprintf("<#%s> %s", p.ChannelID, p.State))
		}
	}
	if len(inTasks) > 0 {
		text += "Previews in tasks: " + render.FirstOf(inTasks, ", ") + ".\n"
	}
	return text, err
}

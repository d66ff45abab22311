package commands

import (
	"context"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

var taskPrompt = option[string]{name: "prompt", description: "What to do; its first line names the thread", required: true}

var startTask = command{
	name: "task", description: "Start work in a thread with its own folder and branch",
	options: []parameter{taskPrompt},
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		request := c.message(ctx, agent, store.Say, strings.TrimSpace(taskPrompt.of(c)))
		request.Parts = nil // They belong to the thread that this was typed in.
		threadID, err := c.Task.Start(ctx, agent, request, func(subject string) (string, string, error) {
			thread, err := c.Client.CreateThread(ctx, c.channel.RootID(), render.Label(subject, client.ThreadNameLimit))
			return thread.ID, thread.Name, render.Explain(err, discordgo.PermissionCreatePublicThreads)
		})
		return store.Content{Notice: notice.New("Started %s.", notice.Channel(threadID))}, err
	}),
}

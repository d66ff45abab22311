package commands

import (
	"cmp"
	"context"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

var forkName = option[string]{name: "name", description: "The new thread's name"}

var forkSession = command{
	name: "fork", description: "Go on from this history in a new thread",
	options: []parameter{forkName},
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		request := c.message(ctx, agent, store.Fork, "/fork")
		name := cmp.Or(strings.TrimSpace(forkName.of(c)), "Fork of "+request.ChannelName)
		threadID, err := c.Sessions.Fork(ctx, agent, request, func() (string, string, error) {
			thread, err := c.Client.CreateThread(ctx, c.channel.RootID(), render.Label(c.Core.Secrets().Mask(name), client.ThreadNameLimit))
			return thread.ID, thread.Name, render.Explain(err, discordgo.PermissionCreatePublicThreads)
		})
		return store.Content{Notice: notice.New("Forked into %s.", notice.Channel(threadID))}, err
	}),
}

package ingest

import (
	"context"
	"errors"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// moveToTask opens a task for a new message in the channel of an agent that is set to that, and may be repeated.
// A reply stays in the channel, so that a question there can be answered.
func (r *Receiver) moveToTask(ctx context.Context, agent store.Agent, m client.Message, message *orchestrator.Message) error {
	if agent.Threads != store.ThreadsTasks || message.ChannelID != agent.ChannelID || m.IsReply() {
		return nil
	}
	if _, err := r.Queue.MessageFrom(ctx, m.ID); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	err := r.Tasks.Open(ctx, agent, message, func(subject string) (string, string, error) {
		name := render.Label(subject, client.ThreadNameLimit)
		thread, err := r.Client.CreateThreadFrom(r.fetching, m.ChannelID, m.ID, name)
		if err == nil {
			r.Directory.PutChannel(thread)
		}
		// Such a thread has the id of its message.
		return m.ID, name, render.Explain(client.Ignore(err, discordgo.ErrCodeThreadAlreadyCreatedForThisMessage), discordgo.PermissionCreatePublicThreads)
	})
	if orchestrator.IsProblem(err) {
		message.Refusal = err
		return nil
	}
	return err
}

// channelOf returns where a stored message stands. One that its thread grew from stands outside that thread.
func channelOf(m store.Message, agent store.Agent) string {
	if m.SourceID == m.ChannelID {
		return agent.ChannelID
	}
	return m.ChannelID
}

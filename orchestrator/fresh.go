package orchestrator

import (
	"context"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

const freshVerb = "fresh"

// withFreshSession adds a button that does what /new does.
func withFreshSession(post store.Content, message store.Message) store.Content {
	if !message.FreshSession {
		post.Buttons = []store.Button{{Label: "Start a fresh session", Action: action(freshVerb, message.ID), Style: store.Primary}}
	}
	return post
}

// freshClicked does not send the declined message again, since that may have been the cause.
func (o *Orchestrator) freshClicked(ctx context.Context, by Person, agent store.Agent, declined store.Message) error {
	sourceID := action(freshVerb, declined.ID)
	if _, err := o.store.MessageFrom(ctx, sourceID); err == nil {
		return ErrStale
	}
	err := o.Submit(ctx, Message{
		SourceID: sourceID, Origin: store.FromCommand, Kind: store.Reset, Agent: agent.Name,
		ChannelID: declined.ChannelID, ChannelName: declined.ChannelName, Conversation: declined.Conversation, From: by,
	})
	if err == nil {
		err = o.store.RemoveButton(ctx, declined.ID, sourceID)
	}
	if err != nil {
		return err
	}
	started := notice.New("%s started a fresh session. The workspace stays as it is. Send your message again.", notice.Text(by.Name))
	return o.Announce(ctx, sourceID, declined.ChannelID, store.Content{Notice: started})
}

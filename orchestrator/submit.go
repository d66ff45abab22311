package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/disclaw/disclaw/store"
)

// A Message is something to ask an agent.
type Message struct {
	// SourceID is the chat's id for the message. It runs once, however often it is submitted.
	SourceID string
	Agent    string
	// Place is where the reply goes. Each place has a session of its own.
	Place     string
	PlaceName string
	From      Person
	Text      string
	SentAt    time.Time
}

// Submit is the one entrance for work. When it returns nil the message is stored, and will get a
// visible outcome: an answer, a failure or a refusal.
func (o *Orchestrator) Submit(ctx context.Context, message Message) error {
	log := o.log.With("agent", message.Agent, "message", message.SourceID, "person", message.From.ID)
	if err := o.CheckMember(message.From); err != nil {
		log.Warn("message refused", "reason", "no access")
		return err
	}
	agent, err := o.AgentNamed(ctx, message.Agent)
	if err != nil {
		return err
	}
	// Hooks may count messages, so a repeat must not reach them.
	if _, err := o.store.MessageFrom(ctx, message.SourceID); !errors.Is(err, store.ErrNotFound) {
		return err
	}

	row := store.Message{
		SourceID: message.SourceID, AgentID: agent.ID, Conversation: message.Place,
		Place: message.Place, PlaceName: message.PlaceName,
		Author: message.From,
		Text:   message.Text, SentAt: cmp.Or(message.SentAt, time.Now()),
		State: store.Queued, Mark: store.MarkSeen,
	}
	var reply store.Reply
	if verdict := o.hooks.beforeMessage(ctx, agent, message); verdict.Refused {
		log.Warn("message refused", "reason", verdict.Reason)
		row.State, row.Mark = store.Refused, store.MarkFailed
		reply = failure(row, verdict.Reason)
	} else {
		row.NotBefore, reply.Note = verdict.Until, verdict.Reason
	}

	switch err := o.store.AddMessage(ctx, &row, reply); {
	case errors.Is(err, store.ErrExists):
		return nil
	case err != nil:
		return err
	}
	o.queue.wake()
	o.outbox.wake(row.Place)
	return nil
}

package orchestrator

import (
	"context"
	"errors"
	"slices"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

const (
	continueVerb = "continue"

	continueText   = "Continue where you left off. Check what is done already before you repeat a step."
	correctionText = "I have corrected my message. It now reads:\n\n"
)

// continueClicked asks the session to go on. The prompt is not repeated: its effects may be real.
func (o *Orchestrator) continueClicked(ctx context.Context, by Person, agent store.Agent, earlier store.Message) error {
	sourceID := action(continueVerb, earlier.ID)
	if _, err := o.store.MessageFrom(ctx, sourceID); err == nil {
		return ErrStale
	}
	// The agent may have been stopped before it read these.
	additions := slices.DeleteFunc(earlier.Parts, func(part store.Part) bool { return part.Kind != store.Addition })
	var mode store.Mode
	if earlier.Mode == store.Planning { // whose plan may have been discarded since
		mode = store.Planning
	}
	err := o.Submit(ctx, Message{
		SourceID: sourceID, Origin: store.FromCommand, Mode: mode, Agent: agent.Name, ChannelID: earlier.ChannelID, ChannelName: earlier.ChannelName,
		Conversation: earlier.Conversation, From: by, Text: continueText, Parts: append(additions, corrections(earlier)...),
	})
	if err != nil {
		return err
	}
	defer o.outbox.wake(earlier.ChannelID)
	return o.store.RemoveButton(ctx, earlier.ID, sourceID)
}

// Steer adds a message to the turn that is under way in its channel, and reports whether it could.
// If not, the message is queued like any other.
func (o *Orchestrator) Steer(ctx context.Context, message Message) (steered bool, err error) {
	agent, err := o.AgentNamed(ctx, message.Agent)
	if err != nil {
		return false, err
	}
	if err := o.CheckAgent(message.From, agent); err != nil {
		return false, err
	}
	unfinished, err := o.store.Unfinished(ctx, agent.ID)
	if err != nil {
		return false, err
	}
	if current := nextIn(unfinished, message.ChannelID); isUnderWay(current) {
		// An addition is held to the limits of any message.
		if err := o.beforeMessage(ctx, agent, &message); err != nil {
			return false, Explain(err).Or(notice.Markdown("That was not added. Try again in a minute."))
		}
		if steered, err = o.addTo(ctx, current, message); steered || err != nil {
			return steered, err
		}
	}
	return false, o.Submit(ctx, message)
}

// addTo reports false if the message takes no addition, or no longer does.
func (o *Orchestrator) addTo(ctx context.Context, message store.Message, addition Message) (bool, error) {
	if message.Kind != store.Say || len(message.Parts) >= maxAmendments {
		return false, nil
	}
	part := store.Part{Kind: store.Addition, From: addition.From.Name, Text: addition.Text}
	if err := o.store.AddToQueued(ctx, message.ID, part); !errors.Is(err, store.ErrNotFound) {
		return err == nil, err
	}
	if run := o.queue.locks.runOf(message); run != nil {
		return run.request.amend(ctx, addition, func(m *store.Message) { m.Parts = append(m.Parts, part) })
	}
	return false, nil
}

// Edit follows a person's change to their message. It runs with the new text, and an agent that has had
// the old one gets a correction: at once, or when it goes on. If it answers without it, the person is told.
// A finished or unknown message is left alone.
func (o *Orchestrator) Edit(ctx context.Context, sourceID, text string) error {
	message, err := o.store.MessageFrom(ctx, sourceID)
	if run := o.queue.locks.runOf(message); run != nil {
		err = o.CheckAgent(message.Author, run.Agent)
	}
	if err == nil {
		message, err = o.store.Edit(ctx, sourceID, text)
	}
	if err != nil {
		return except(err, store.ErrNotFound)
	}
	if message.State == store.Offered {
		return o.offer(ctx, message.ChannelID)
	}
	if run := o.queue.locks.runOf(message); run != nil && run.request.current().Text != message.Text {
		correction := Message{From: message.Author, Text: correctionText + message.Text}
		_, err = run.request.amend(ctx, correction, func(m *store.Message) { m.Text, m.Edited = message.Text, message.Edited })
	}
	return err
}

// corrections tells an agent that goes on with a message of the edit to it, if there was one.
func corrections(message store.Message) []store.Part {
	if !message.Edited {
		return nil
	}
	return []store.Part{{Kind: store.Addition, From: message.Author.Name, Text: correctionText + message.Text}}
}

// Cancel ends a message that waits or runs. The reason is shown if it had begun to run.
func (o *Orchestrator) Cancel(ctx context.Context, sourceID string, reason notice.Notice) error {
	for {
		message, err := o.store.MessageFrom(ctx, sourceID)
		if err != nil || message.State.Finished() {
			return except(err, store.ErrNotFound)
		}
		cancel := o.cancelWaiting
		if message.State == store.Running {
			cancel = o.cancelRunning
		}
		// With ErrNotFound, the message has changed its state since it was read.
		if err := cancel(ctx, message, reason); !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
}

// cancelRunning stores the request first, so that a crash does not turn it into another attempt.
// A message has no run if a crash interrupted it, and the start has yet to see that.
func (o *Orchestrator) cancelRunning(ctx context.Context, message store.Message, reason notice.Notice) error {
	err := o.store.RequestStop(ctx, message.ID)
	if run := o.queue.locks.runOf(message); run != nil && !errors.Is(err, store.ErrNotFound) {
		run.cancel(stopError{reason})
	}
	return err
}

func (o *Orchestrator) cancelWaiting(ctx context.Context, message store.Message, reason notice.Notice) (err error) {
	defer o.queue.wake()
	defer o.outbox.wake(message.ChannelID)
	var posts []store.Content
	if message.Began && message.State == store.Queued { // The posts of an offered one are from before a restore, and stay.
		if posts, _, err = o.storedReply(ctx, message); err != nil {
			return err
		}
	}
	if message.Began {
		message.Reason = reason.WithKind(notice.Stopped)
		last := withContinue(reasonPost(message), message)
		last.Footer = o.spent(message.ID, store.Run{})
		posts = append(posts, last)
	}
	if err := o.store.CancelQueued(ctx, message, posts); err != nil || message.State != store.Offered {
		return err
	}
	return o.offer(ctx, message.ChannelID)
}

// CancelDeleted cancels a message that its author has deleted.
func (o *Orchestrator) CancelDeleted(ctx context.Context, sourceID string) error {
	return o.Cancel(ctx, sourceID, notice.Markdown("Stopped, because the message was deleted."))
}

// CancelInChannel cancels what waits or runs in a channel that is gone. An agent's own channel includes its threads.
func (o *Orchestrator) CancelInChannel(ctx context.Context, channelID string) error {
	sourceIDs, err := o.store.UnfinishedIn(ctx, channelID)
	for _, sourceID := range sourceIDs {
		err = errors.Join(err, o.CancelDeleted(ctx, sourceID))
	}
	return errors.Join(err, o.channelGone(ctx, channelID))
}

// channelGone tells the features that a channel or thread no longer exists.
func (o *Orchestrator) channelGone(ctx context.Context, channelID string) (err error) {
	for _, h := range o.hooks {
		if h.ChannelGone != nil {
			err = errors.Join(err, h.ChannelGone(ctx, channelID))
		}
	}
	return err
}

package orchestrator

import (
	"context"
	"errors"
	"strconv"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

const (
	stopVerb     = "stop"
	continueVerb = "continue"

	continueText = "Continue where you left off. Check what is done already before you repeat a step."

	errNotRunning = Problem("Nothing is running here.")
)

// Stop ends the run in an agent's tree, in whichever channel. The session is kept, and so is the queue.
func (o *Orchestrator) Stop(ctx context.Context, by Person, agent store.Agent) error {
	if err := o.CheckAgent(by, agent); err != nil {
		return err
	}
	lock, _ := o.queue.locks.of(agent.Tree())
	var stoppedMore bool
	for _, h := range o.hooks {
		stoppedMore = h.Stop != nil && h.Stop(ctx, by, agent) || stoppedMore
	}
	var err error = errNotRunning
	if lock.run != nil {
		err = lock.run.stop(ctx, StoppedBy(by))
	}
	if stoppedMore {
		return except(err, errNotRunning)
	}
	return err
}

// StoppedBy is the reason shown for work that a person has stopped.
func StoppedBy(person Person) notice.Notice {
	return notice.New("Stopped by %s.", notice.Text(person.Name))
}

// StopMessage is Stop for someone who looks at one run. It returns ErrStale if that is over, and
// so never stops the next.
func (o *Orchestrator) StopMessage(ctx context.Context, by Person, messageID int64) error {
	_, err := o.buttons[stopVerb](ctx, Click{By: by, Argument: strconv.FormatInt(messageID, 10)})
	return err
}

func (o *Orchestrator) stopClicked(ctx context.Context, by Person, agent store.Agent, message store.Message) error {
	if o.queue.locks.runOf(message) == nil {
		return ErrStale
	}
	return replace(o.Stop(ctx, by, agent), errNotRunning, ErrStale)
}

// continueClicked asks the session to go on. The prompt is not repeated: its effects may be real.
func (o *Orchestrator) continueClicked(ctx context.Context, by Person, agent store.Agent, earlier store.Message) error {
	sourceID := action(continueVerb, earlier.ID)
	if _, err := o.store.MessageFrom(ctx, sourceID); err == nil {
		return ErrStale
	}
	err := o.Submit(ctx, Message{
		SourceID: sourceID, Origin: store.FromCommand, Agent: agent.Name, ChannelID: earlier.ChannelID, ChannelName: earlier.ChannelName,
		Conversation: earlier.Conversation, From: by, Text: continueText,
	})
	if err != nil {
		return err
	}
	defer o.outbox.wake(earlier.ChannelID)
	return o.store.RemoveButton(ctx, earlier.ID, sourceID)
}

// Steer adds a message to the turn that is running in its channel, and reports whether it could.
// If not, the message is queued like any other.
func (o *Orchestrator) Steer(ctx context.Context, message Message) (steered bool, err error) {
	agent, err := o.AgentNamed(ctx, message.Agent)
	if err != nil {
		return false, err
	}
	if err := o.CheckAgent(message.From, agent); err != nil {
		return false, err
	}
	if lock, _ := o.queue.locks.of(agent.Tree()); lock.run != nil && lock.run.Message.ChannelID == message.ChannelID {
		// An addition is held to the limits of any message.
		if err := o.beforeMessage(ctx, agent, &message); err != nil {
			return false, Explain(err).Or(notice.Markdown("That was not added. Try again in a minute."))
		}
		addition := store.Part{Kind: store.Addition, From: message.From.Name, Text: message.Text}
		steered, err = lock.run.request.amend(ctx, message, func(m *store.Message) { m.Parts = append(m.Parts, addition) })
		if steered || err != nil {
			return steered, err
		}
	}
	return false, o.Submit(ctx, message)
}

// Edit follows a person's change to their message: one in the queue takes the new text, and the
// running one is steered with it. A finished or unknown message is left alone.
func (o *Orchestrator) Edit(ctx context.Context, sourceID, text string) error {
	text = o.Secrets().Mask(text) // as the stored text is, to which it is compared
	ifQueued := func(message store.Message) error { return o.store.EditQueued(ctx, message.ID, text) }
	return o.changeMessage(ctx, sourceID, ifQueued, func(message store.Message, run *Run) error {
		if run == nil || message.Text == text {
			return nil
		}
		if err := o.CheckAgent(message.Author, run.Agent); err != nil {
			return err
		}
		correction := Message{From: message.Author, Text: "I have corrected my message. It now reads:\n\n" + text}
		_, err := run.request.amend(ctx, correction, func(m *store.Message) { m.Text = text })
		return err
	})
}

// Cancel ends a message that waits or runs. The reason is shown if it had begun to run.
func (o *Orchestrator) Cancel(ctx context.Context, sourceID string, reason notice.Notice) error {
	ifQueued := func(message store.Message) error {
		defer o.queue.wake()
		defer o.outbox.wake(message.ChannelID)
		return o.store.CancelQueued(ctx, message)
	}
	return o.changeMessage(ctx, sourceID, ifQueued, func(message store.Message, run *Run) error {
		if run == nil { // It was interrupted by a crash, and the start has yet to see that.
			return except(o.store.RequestStop(ctx, message.ID), store.ErrNotFound)
		}
		return except(run.stop(ctx, reason), errNotRunning)
	})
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
	return err
}

// changeMessage calls one of two functions for an unfinished message. It may start at any moment, so
// ifQueued is always tried first, and says with store.ErrNotFound that it came too late.
func (o *Orchestrator) changeMessage(ctx context.Context, sourceID string, ifQueued func(store.Message) error, ifRunning func(store.Message, *Run) error) error {
	message, err := o.store.MessageFrom(ctx, sourceID)
	if err != nil || message.State.Finished() {
		return except(err, store.ErrNotFound)
	}
	switch err := ifQueued(message); {
	case errors.Is(err, store.ErrNotFound):
		return ifRunning(message, o.queue.locks.runOf(message))
	case err == nil && message.State == store.Offered:
		return o.offer(ctx, message.ChannelID)
	default:
		return err
	}
}

package orchestrator

import (
	"context"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// Status is where an agent stands.
type Status struct {
	// Running is the message at work, if any, with its turn so far and the time that it began.
	Running *store.Message
	Turn    Turn
	Since   time.Time
	// Queued are the messages that wait, in order, and WaitingFor says why the first of them does.
	Queued     []store.Message
	WaitingFor notice.Notice
	// Session is that of the channel that was asked about.
	Session store.Session
	// Options are those of that channel.
	Options store.ConversationOptions
}

// Status tells a person where an agent stands, and how full its session in one channel is.
func (o *Orchestrator) Status(ctx context.Context, by Person, agent store.Agent, channelID string) (status Status, err error) {
	if err := o.CheckAgent(by, agent); err != nil {
		return status, err
	}
	if status.Session, err = o.store.Session(ctx, agent.ID, channelID); err != nil {
		return status, err
	}
	if status.Options, err = o.store.Options(ctx, agent.ID, channelID); err != nil {
		return status, err
	}
	if status.Queued, err = o.store.Unfinished(ctx, agent.ID); err != nil || len(status.Queued) == 0 {
		return status, err
	}
	if run := o.queue.locks.runOf(status.Queued[0]); run != nil {
		status.Running, status.Queued = &status.Queued[0], status.Queued[1:]
		status.Turn, status.Since = run.turn(), run.claimedAt
	}
	if len(status.Queued) > 0 {
		next, err := o.store.Options(ctx, agent.ID, status.Queued[0].Conversation)
		if err != nil {
			return status, err
		}
		status.WaitingFor = o.whyQueued(status.Queued[0], o.modelOf(agent, next.Model))
	}
	return status, nil
}

// whyQueued is for the first queued message of a tree.
func (o *Orchestrator) whyQueued(message store.Message, model string) notice.Notice {
	paused := o.pausedFor(model)
	switch lock, isLocked := o.queue.locks.of(message.Tree); {
	case lock.run != nil: // which may have answered, and wait for its container to exit
		return notice.Markdown("The agent answers one message at a time.")
	case isLocked:
		return notice.Markdown(lock.reason)
	case !o.queue.isOpen.Load():
		return notice.Markdown("DisClaw is stopped or stopping. Messages are kept for its next start.")
	case !paused.IsEmpty():
		return paused
	case message.NotBefore.After(time.Now()):
		return message.Reason
	case o.queue.locks.isFull():
		return notice.New("Other agents are at work, and `max_concurrent_agents` is %d.", o.opts.MaxConcurrent)
	default: // between the end of one run and the start of the next
		return notice.Markdown("The agent is about to start.")
	}
}

// WaitingFor says why a message of an agent makes no progress. It is empty if the message does, or is finished.
func (o *Orchestrator) WaitingFor(ctx context.Context, by Person, agent store.Agent, message store.Message) (notice.Notice, error) {
	status, err := o.Status(ctx, by, agent, message.Conversation)
	why, unfinished := status.WaitingFor, status.Queued
	if status.Running != nil {
		why, unfinished = notice.Markdown(status.Turn.Preparing), slices.Insert(unfinished, 0, *status.Running)
	}
	if status.Turn.Asking {
		why = notice.New("The agent has asked a question, which an admin must answer in Discord or the dashboard within %s.", spelled(questionLife))
	}
	switch ahead := slices.IndexFunc(unfinished, func(m store.Message) bool { return m.ID == message.ID }); {
	case message.State == store.Offered:
		return notice.Markdown("It is held back until someone presses Run them in the agent's channel."), err
	case ahead < 0:
		return notice.Notice{}, err
	case ahead > 0:
		return notice.Join(" ", notice.New("It is behind %s to this agent.", notice.Counted(ahead, "earlier message")), why), err
	}
	return why, err
}

// Turns returns the turn so far of every run at work, by the id of its message.
func (o *Orchestrator) Turns() map[int64]Turn {
	turns := map[int64]Turn{}
	for _, run := range o.queue.locks.runs() {
		turns[run.Message.ID] = run.turn()
	}
	return turns
}

func (r *Run) turn() Turn {
	lock, _ := r.o.queue.locks.of(r.Message.Tree)
	turn := r.record.current()
	turn.Asking = lock.waits > 0
	return turn
}

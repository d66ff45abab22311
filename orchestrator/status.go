package orchestrator

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// Status is where an agent stands, as seen from one channel or thread.
type Status struct {
	// TreeStatus is that of the tree in which the channel works.
	TreeStatus
	// Trees are the agent's own tree and then its open tasks, oldest first.
	Trees []TreeStatus
	// Session and Options are those of the channel.
	Session store.Session
	Options store.ConversationOptions
}

// A TreeStatus is the unfinished work in one tree.
type TreeStatus struct {
	// Task is zero for the agent's own tree.
	Task store.Task
	// Running is the message at work, if any, with its turn so far and the time that it began.
	Running *store.Message
	Turn    Turn
	Since   time.Time
	// Queued are the messages that wait, in order, and WaitingFor says why the first of them does.
	Queued     []store.Message
	WaitingFor notice.Notice
}

// CountWork returns how many messages run and wait in some trees.
func CountWork(trees ...TreeStatus) (running, queued int) {
	for _, tree := range trees {
		if queued += len(tree.Queued); tree.Running != nil {
			running++
		}
	}
	return running, queued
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
	if status.Task, err = o.store.TaskIn(ctx, agent.ID, channelID); err != nil {
		return status, err
	}
	status.Trees, err = o.treeStatuses(ctx, agent)
	if at := slices.IndexFunc(status.Trees, func(tree TreeStatus) bool { return tree.Task.ID == status.Task.ID }); at >= 0 {
		status.TreeStatus = status.Trees[at]
	}
	return status, err
}

func (o *Orchestrator) treeStatuses(ctx context.Context, agent store.Agent) ([]TreeStatus, error) {
	unfinished, listErr := o.store.Unfinished(ctx, agent.ID)
	tasks, err := o.store.Tasks(ctx, agent.ID)
	if err := errors.Join(listErr, err); err != nil {
		return nil, err
	}
	byTree := map[store.Tree][]store.Message{}
	for _, message := range unfinished {
		byTree[message.Tree] = append(byTree[message.Tree], message)
		if message.Tree.IsTask() && !slices.ContainsFunc(tasks, func(task store.Task) bool { return task.Tree() == message.Tree }) {
			ended, err := o.store.TaskOf(ctx, message.Tree) // It is listed until its messages are finished.
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, ended)
		}
	}
	own, err := o.treeStatus(ctx, agent, store.Task{}, byTree[agent.Tree()])
	trees := []TreeStatus{own}
	for _, task := range tasks {
		tree, treeErr := o.treeStatus(ctx, agent, task, byTree[task.Tree()])
		trees, err = append(trees, tree), errors.Join(err, treeErr)
	}
	return trees, err
}

func (o *Orchestrator) treeStatus(ctx context.Context, agent store.Agent, task store.Task, unfinished []store.Message) (TreeStatus, error) {
	status := TreeStatus{Task: task}
	for _, message := range unfinished {
		if run := o.queue.locks.runOf(message); run != nil {
			status.Running, status.Turn, status.Since = &message, run.turn(), run.claimedAt
		} else if message.Began { // A turn that has begun goes on first.
			status.Queued = slices.Insert(status.Queued, 0, message)
		} else {
			status.Queued = append(status.Queued, message)
		}
	}
	if len(status.Queued) == 0 {
		return status, nil
	}
	next, err := o.store.Options(ctx, agent.ID, status.Queued[0].Conversation)
	status.WaitingFor = o.whyQueued(status.Queued[0], o.modelOf(agent, next.Model))
	return status, err
}

// whyQueued is for the first queued message of a tree.
func (o *Orchestrator) whyQueued(message store.Message, model string) notice.Notice {
	paused := o.pausedFor(model)
	switch lock, isLocked := o.queue.locks.of(message.Tree); {
	case lock.run != nil && message.Tree.IsTask():
		return notice.Markdown("A task takes one message at a time.")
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
		return notice.New("Other agents or tasks are at work, and `max_concurrent_agents` is %d.", o.settings.Load().MaxConcurrent)
	default: // between the end of one run and the start of the next
		return notice.Markdown("The agent is about to start.")
	}
}

// WaitingFor says why a message of an agent makes no progress. It is empty if the message does, or is finished.
func (o *Orchestrator) WaitingFor(ctx context.Context, by Person, agent store.Agent, message store.Message) (notice.Notice, error) {
	status, err := o.Status(ctx, by, agent, message.ChannelID)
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
	case ahead > 0 && message.Tree.IsTask():
		return notice.Join(" ", notice.New("It is behind %s in this task.", notice.Counted(ahead, "earlier message")), why), err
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

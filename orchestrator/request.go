package orchestrator

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/disclaw/disclaw/store"
)

// maxAmendments bounds the corrections and additions that one turn takes.
const maxAmendments = 50

// A request is a running message as it stands now. Each change is stored, so that it also counts if
// the message has to run again.
type request struct {
	store  *store.Store
	record *record

	mu         sync.Mutex
	message    store.Message
	amendments int
	// box is set once it has been given the message.
	box    Box
	closed bool
}

func (q *request) current() store.Message {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.message
}

// steer returns the message, and sends every later amendment to box.
func (q *request) steer(box Box) store.Message {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.box = box
	return q.message
}

// amend changes the message, and passes addition to the agent if it is at work. It reports false if it is too late.
func (q *request) amend(ctx context.Context, addition Message, change func(*store.Message)) (bool, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.amendments++; q.closed || q.amendments > maxAmendments || q.message.Kind != store.Say || strings.TrimSpace(addition.Text) == "" {
		return false, nil
	}
	if q.box != nil && !q.box.Steer(Prompt{From: addition.From.Name, Channel: q.message.ChannelName, SentAt: addition.sentAt(), Text: addition.Text, Parts: addition.Parts}) {
		return false, nil
	}
	if q.box != nil {
		q.record.steer(addition)
	}
	change(&q.message)
	return true, q.store.AmendRunning(ctx, q.message)
}

// reread takes an edit that was stored when the last box had ended, and so was too late for that one.
func (q *request) reread(ctx context.Context) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	stored, err := q.store.MessageFrom(ctx, q.message.SourceID)
	if err == nil {
		q.message.Text, q.message.Edited = stored.Text, stored.Edited
	}
	return err
}

// keep stores a part for the message's later runs, and does not pass it to this one. drop takes it out again.
func (q *request) keep(part store.Part) (drop func() error, err error) {
	change := func(to func(store.Parts) store.Parts) error {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.message.Parts = to(slices.Clone(q.message.Parts))
		return q.store.AmendRunning(context.Background(), q.message)
	}
	drop = func() error {
		return change(func(parts store.Parts) store.Parts {
			return slices.DeleteFunc(parts, func(other store.Part) bool { return other == part })
		})
	}
	return drop, change(func(parts store.Parts) store.Parts { return append(parts, part) })
}

// noteToolCall commits, before the first tool runs, that the message must never run again.
func (q *request) noteToolCall(ctx context.Context) (err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.message.CalledTool {
		q.message.CalledTool = true
		err = q.store.AmendRunning(ctx, q.message)
		q.message.CalledTool = err == nil
	}
	return err
}

func (q *request) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
}

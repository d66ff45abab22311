package orchestrator

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// An adder stores a new message with its reply so far.
type adder func(store.Message, store.Reply) error

// addFromChat calls add once. If a question is open in the message's channel, the message is stored
// as the answer to that, or else with a note that says how to answer.
func (o *Orchestrator) addFromChat(ctx context.Context, message store.Message, replyTo string, add adder) error {
	var open []*openQuestion
	lock, _ := o.queue.locks.of(message.Tree)
	if lock.run != nil && lock.run.Message.ChannelID == message.ChannelID {
		open = lock.run.questions.stillOpen()
	}
	if len(open) == 0 {
		return add(message, store.Reply{})
	}
	repliedTo, err := o.store.QuestionShownAs(ctx, lock.run.Message.ID, replyTo)
	if err != nil {
		return err
	}
	// Others in the channel may be asking for something else, so only their reply to the question counts.
	isAsked := message.Author.ID == lock.run.Message.Author.ID
	for _, q := range open {
		if q.takesText() && (q.stored.ID == repliedTo || repliedTo == 0 && isAsked && !message.SentAt.Before(q.askedAt)) {
			return q.takeTyped(ctx, message, repliedTo != 0, add)
		}
	}
	how := "To answer the question, reply to it or use its buttons."
	if slices.ContainsFunc(open, func(q *openQuestion) bool { return !q.takesText() }) {
		how = "Typed words are not consent: that needs one of the question's buttons."
	}
	note := notice.New("The message from %s waits for its own turn. %s", notice.Text(message.Author.Name), how)
	return add(message, store.Reply{Note: note.WithKind(notice.Waiting)})
}

func (q *openQuestion) takesText() bool { return q.FreeText && !q.AdminsOnly && q.Accept == nil }

// takeTyped stores a message as the question's answer, or as queued if the question has just closed.
func (q *openQuestion) takeTyped(ctx context.Context, message store.Message, isReply bool, add adder) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	parts := slices.DeleteFunc(slices.Clone(message.Parts), func(part store.Part) bool {
		return part.Kind == store.Opening || (part.Kind == store.Quote || part.Of == store.Quote) && isReply
	})
	for i, part := range parts {
		if part.FileID != "" { // so that it does not pass for a file of the message that runs
			parts[i].Of, parts[i].FileID = store.Addition, ""
		}
	}
	text := strings.TrimSpace(q.run.o.Secrets().Mask(message.Text))
	if !q.isOpen() || text == "" && len(parts) == 0 {
		return add(message, store.Reply{})
	}
	message.Kind, message.State = store.TypedAnswer, store.Answered
	answer := Answer{By: message.Author, Text: cmp.Or(text, "See what I have sent.")}
	if err := q.keep(answer); err != nil {
		return err
	}
	if err := add(message, store.Reply{}); err != nil {
		q.drop()
		return err
	}
	if len(parts) > 0 { // An answer is only text, so its files and quotes are added to the turn.
		addition := Message{From: message.Author, Text: "This came with my answer to your question.", Parts: parts}
		if _, err := q.run.request.amend(ctx, addition, func(m *store.Message) { m.Parts = slices.Concat(m.Parts, parts) }); err != nil {
			q.run.Log.Error("cannot store what came with an answer", "error", err)
		}
	}
	q.answer = answer
	q.close(message.Author.Name + ": " + q.answer.Text)
	return nil
}

package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// A Message is something to ask an agent.
type Message struct {
	// SourceID names the message where it came from. It runs once, however often it is submitted.
	SourceID string
	Origin   store.Origin
	Kind     store.MessageKind
	Mode     store.Mode
	Agent    string
	// Target is for the Performer of the message's kind.
	Target string
	// ChannelID is where the reply goes. Conversation names the session, and defaults to ChannelID.
	ChannelID, ChannelName, Conversation string
	// PrivateThreadAuthor is who started the channel, if that is a private thread.
	PrivateThreadAuthor string
	// ReplyTo is the chat's id of the message that this one replies to, if any.
	ReplyTo string
	// FreshSession starts the conversation's session anew.
	FreshSession bool
	// Via names the agent, schedule or watch that sends the message on behalf of From.
	Via string
	// Heading shows, in the channel, a message that was not written there.
	Heading notice.Notice
	// MayStayQuiet lets the agent end with no post at all, not even Heading.
	MayStayQuiet bool
	From         Person
	Text         string
	SentAt       time.Time
	// DueAt is when what DisClaw sends by itself came due. If that was before a restore, the message is only offered.
	DueAt time.Time
	// IsUnsure has the message only offered, since its cause may be the agent's own doing.
	IsUnsure bool
	// IsFollowUp is set if DisClaw wrote the message, to carry out an earlier one of From.
	// The limits on how fast and how much a person writes do not apply to it.
	IsFollowUp bool
	Parts      []store.Part
	// Attachments are files still to be fetched. A BeforeMessage hook turns them into Parts.
	Attachments []Attachment
	// Refusal, if set, is the Problem that keeps the message from running. It is stored as refused.
	Refusal error
}

// An Attachment is a file that came with a message. Its name, type and size are the sender's claims.
type Attachment struct {
	Name      string
	MediaType string
	Size      int64
	Open      func(ctx context.Context) (io.ReadCloser, error)
	AltText   string
	// Of is the kind of the other message that the file is in. The message's own have the chat's ID instead.
	Of store.PartKind
	ID string
}

func (m Message) sentAt() time.Time { return cmp.Or(m.SentAt, time.Now()) }

// Submit is the one entrance for work. When it returns nil the message is stored, and will get a
// visible outcome: an answer, a failure or a refusal. A command's refusal is returned instead.
func (o *Orchestrator) Submit(ctx context.Context, message Message) error {
	log := o.log.With("agent", message.Agent, "message", message.SourceID, "person", message.From.ID)
	agent, err := o.AgentNamed(ctx, message.Agent)
	if err != nil {
		return err
	}
	if err := o.checkSender(ctx, agent, &message); errors.Is(err, ErrNoAccess) {
		log.Warn("message refused", "reason", "no access")
		return errors.Join(err, o.tellNoAccess(ctx, message, err))
	} else if err != nil {
		return err
	}
	// Hooks may count messages, so a repeat must not reach them.
	if known, err := o.store.MessageFrom(ctx, message.SourceID); known.State == store.Offered {
		return o.offer(ctx, known.ChannelID)
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}

	tree, err := o.store.TreeOf(ctx, agent, message.ChannelID)
	if err != nil {
		return err
	}
	refusal := o.beforeMessage(ctx, agent, &message)
	row := store.Message{
		SourceID: message.SourceID, Origin: message.Origin, Kind: message.Kind, Mode: message.Mode, AgentID: agent.ID, Tree: tree,
		Target: message.Target, Via: message.Via, FreshSession: message.FreshSession, MayStayQuiet: message.MayStayQuiet,
		Conversation: cmp.Or(message.Conversation, message.ChannelID), ChannelID: message.ChannelID, ChannelName: message.ChannelName,
		Author: message.From, Text: message.Text, Parts: message.Parts, SentAt: message.sentAt(), AdmittedAt: time.Now(), State: store.Queued,
	}
	var reply store.Reply
	switch stale, err := o.isStale(ctx, row, message.DueAt); {
	case err != nil:
		return err
	case refusal != nil:
		log.Warn("message refused", "reason", refusal)
		if message.Origin == store.FromCommand {
			return Explain(refusal).Or(notice.Markdown("That was not taken. Try again in a minute."))
		}
		row.State, row.Reason, row.Text, row.Parts = store.Refused, asFailure(refusal), "", nil
		reply.Parts = []store.Content{reasonPost(row)}
	case stale || message.IsUnsure:
		row.State = store.Offered
	}

	add := func(row store.Message, reply store.Reply) error {
		return o.store.AddMessage(ctx, &row, reply, o.openingPosts(&row, message.Heading))
	}
	if row.State == store.Queued && row.Origin == store.FromChat {
		err = o.addFromChat(ctx, row, message.ReplyTo, add)
	} else {
		err = add(row, reply)
	}
	switch {
	case errors.Is(err, store.ErrExists):
		return nil
	case store.IsFull(err):
		return errors.Join(Problem("The disk of DisClaw's machine is full. Ask the operator to free some space."), err)
	case err != nil:
		return err
	}
	o.queue.wake()
	o.outbox.wake(row.ChannelID)
	if row.State == store.Offered {
		return o.offer(ctx, row.ChannelID)
	}
	return nil
}

func (o *Orchestrator) beforeMessage(ctx context.Context, agent store.Agent, message *Message) error {
	err := message.Refusal
	for _, h := range o.hooks {
		if h.BeforeMessage != nil && err == nil {
			err = h.BeforeMessage(ctx, agent, message)
		}
	}
	return err
}

// openingPosts are a message's heading, and a list of its parts that the agent will not get. A
// message that may stay quiet keeps its heading until there is something to say.
func (o *Orchestrator) openingPosts(message *store.Message, heading notice.Notice) (posts []store.Content) {
	if !heading.IsEmpty() {
		for _, text := range o.opts.Chat.Split(heading.MapText(o.Secrets().Mask)) {
			if message.MayStayQuiet {
				message.Heading = text
				break
			}
			posts = append(posts, store.Content{Text: text})
		}
	}
	var leftOut []string
	for _, part := range message.Parts {
		if part.Kind == store.LeftOut {
			leftOut = append(leftOut, "⚠️ Left out: "+part.Text)
		}
	}
	if len(leftOut) > 0 {
		posts = append(posts, store.Content{Notice: notice.Markdown(strings.Join(leftOut, "\n")), ReplyTo: message.ChatID()})
	}
	return posts
}

package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
)

// A Message is something an agent was asked. The unfinished ones are the queue.
type Message struct {
	ID int64 `bun:",pk,autoincrement"`
	// SourceID is the message's id where it came from. A second message with it is dropped.
	SourceID string
	Origin   Origin
	// Via names the agent, schedule or watch that sent the message for its author.
	Via  string
	Kind MessageKind
	// Target is what a Rewind, a Resume or a Fork acts on, in the words of the feature that performs it.
	Target string
	Mode   Mode
	// Heading, if set, is posted ahead of the reply's parts, as soon as there are any.
	Heading      string `store:"text"`
	FreshSession bool
	MayStayQuiet bool
	AgentID      int64
	// Tree is the folder that the message works in. It is the agent's own unless it is set.
	Tree Tree
	// Conversation names the session that the message belongs to.
	Conversation string
	// ChannelID is the channel or thread that gets the reply.
	ChannelID   string `bun:"place"`
	ChannelName string `bun:"place_name" store:"text"`
	Author      Person `bun:"embed:author_"`
	Text        string `store:"text"`
	Parts       Parts  `store:"text"`
	SentAt      time.Time
	AdmittedAt  time.Time

	State MessageState
	// Reason says why the message waits, or why it has no answer.
	Reason notice.Notice `store:"text"`
	// NotBefore delays a queued message.
	NotBefore     time.Time `bun:",nullzero"`
	StopRequested bool
	// Attempts counts the turns that began and were not merely delayed.
	Attempts int
	// Overloads counts the turns that were delayed because the model was overloaded.
	Overloads int
	// Began is set once the message has had a run. It stays set if the message is queued again.
	Began bool
	// Edited is set if Text has changed since the prompt went in.
	Edited bool
	// CalledTool is set before a tool is first allowed. From then on the message may have had
	// effects, and must not be run again.
	CalledTool bool
	Answer     string `store:"text"`
	// FinishOrder counts up as messages finish. A trigger sets it.
	FinishOrder int64 `bun:",scanonly"`

	// Reaction is derived from State and Reason, and only NextToReactTo is sure to read it.
	// ShownReaction is what the chat shows.
	Reaction      Reaction `bun:"mark,scanonly"`
	ShownReaction Reaction `bun:"shown_mark"`
}

// ChatID is the chat's id for the message, or "" if it does not stand in the chat.
func (m Message) ChatID() string {
	if m.Origin != FromChat {
		return ""
	}
	return m.SourceID
}

// IsFromPerson reports whether a person sent the message in the chat, and so waits there for its answer.
func (m Message) IsFromPerson() bool { return m.Origin == FromChat || m.Origin == FromCommand }

// Origin is where a message came from.
type Origin string

// The origins. Only a message FromChat stands in the chat, to get reactions and replies.
const (
	FromChat     Origin = ""
	FromCommand  Origin = "command"
	FromAPI      Origin = "api"
	FromAgent    Origin = "agent"
	FromSchedule Origin = "schedule"
	FromWatch    Origin = "watch"
	// FromPullRequest is a round of comments and failed checks.
	FromPullRequest Origin = "pull_request"
)

// MessageKind is what a message asks for.
type MessageKind string

// The kinds of message.
const (
	// Say is text for the agent.
	Say MessageKind = ""
	// Command is one of the engine's own commands, such as "/compact".
	Command MessageKind = "command"
	// Reset ends the conversation's session when its turn comes. No agent runs for it.
	Reset MessageKind = "reset"
	// Rewind, Resume and Fork make the conversation go on after an earlier message. No agent runs for them.
	Rewind MessageKind = "rewind"
	Resume MessageKind = "resume"
	Fork   MessageKind = "fork"
	// MergeTask and DiscardTask end the task of their thread. No agent runs for them.
	MergeTask   MessageKind = "merge"
	DiscardTask MessageKind = "discard"
	// TypedAnswer was the answer to a running agent's question, so it has no turn of its own.
	TypedAnswer MessageKind = "answer"
)

// A Person is whoever asks for something. The adapter that met them vouches for these facts.
type Person struct {
	ID    string
	Name  string `store:"text"`
	Roles []string
	// Owner is set for the owners of the server and of the application.
	Owner bool
}

// AddMessage stores a message with its reply, if it has one already, and with notices that stay
// whatever the reply. It sets the ID, and returns ErrExists if the source id is known.
func (s *Store) AddMessage(ctx context.Context, message *Message, reply Reply, notices []Content) error {
	message.Via, message.Tree = storable(message.Via), cmp.Or(message.Tree, Agent{ID: message.AgentID}.Tree())
	return s.transact(ctx, func(tx *transaction) {
		tx.mustChange(tx.NewInsert().Model(message).On("CONFLICT (source_id) DO NOTHING").Returning("id"), ErrExists)
		for i, content := range notices {
			key := fmt.Sprintf("notice:%s:%d", message.SourceID, i)
			tx.run(putPost(tx, Post{Key: key, ChannelID: message.ChannelID, MessageID: message.ID, Content: content}))
		}
		if !reply.isEmpty() {
			showReply(tx, *message, reply)
		}
	})
}

// MessageFrom returns the message with this source id.
func (s *Store) MessageFrom(ctx context.Context, sourceID string) (Message, error) {
	return one[Message](ctx, s.db, "SELECT * FROM messages WHERE source_id = ?", sourceID)
}

// MessageWithAgent returns a message and its agent, or ErrNotFound unless that agent is ready.
func (s *Store) MessageWithAgent(ctx context.Context, id int64) (message Message, agent Agent, err error) {
	if message, err = one[Message](ctx, s.db, "SELECT * FROM messages WHERE id = ?", id); err == nil {
		agent, err = one[Agent](ctx, s.db, readyAgents+"id = ?", message.AgentID)
	}
	return message, agent, err
}

package store

import (
	"context"
	"slices"
	"time"

	"github.com/uptrace/bun"
)

// A Message is something an agent was asked. The unfinished ones are the queue.
type Message struct {
	ID int64 `bun:",pk,autoincrement"`
	// SourceID is the message's id where it came from. A second message with it is dropped.
	SourceID string
	AgentID  int64
	// Conversation names the session that the message belongs to.
	Conversation string
	// Place is the channel or thread that gets the reply.
	Place     string
	PlaceName string
	Author    Person `bun:"embed:author_"`
	Text      string
	SentAt    time.Time

	State     MessageState
	NotBefore time.Time `bun:",nullzero"`
	// Attempts counts the turns that began and were not merely put off.
	Attempts int
	// CalledTool is set before a tool is first allowed. From then on the message may have had
	// effects, and must not be run again.
	CalledTool bool
	Answer     string

	// Mark is what the chat should show on the message, and ShownMark what it shows.
	Mark      Mark
	ShownMark Mark
}

// A Person is whoever asks for something. The adapter that met them vouches for these facts.
type Person struct {
	ID    string
	Name  string
	Roles []string
	// Owner is set for the owners of the server and of the application.
	Owner bool
}

// MessageState is how far a message has come.
type MessageState string

// The states of a message. All but Queued and Running are final.
const (
	Queued   MessageState = "queued"
	Running  MessageState = "running"
	Answered MessageState = "answered"
	Failed   MessageState = "failed"
	Refused  MessageState = "refused"
)

// Finished reports whether the state is final.
func (s MessageState) Finished() bool { return s != Queued && s != Running }

// AddMessage stores a message together with its reply, if it has one already, and sets its ID.
// It returns ErrExists if the source id is known.
func (s *Store) AddMessage(ctx context.Context, message *Message, reply Reply) error {
	for _, text := range []*string{&message.Text, &message.Author.Name, &message.PlaceName} {
		*text = storable(*text)
	}
	return s.transact(ctx, func(tx bun.Tx) error {
		result, err := tx.NewInsert().Model(message).On("CONFLICT (source_id) DO NOTHING").Returning("id").Exec(ctx)
		if err := changed(result, err, ErrExists); err != nil || reply.isEmpty() {
			return err
		}
		return showReply(ctx, tx, *message, reply)
	})
}

// MessageFrom returns the message with this source id.
func (s *Store) MessageFrom(ctx context.Context, sourceID string) (Message, error) {
	var message Message
	err := s.db.NewSelect().Model(&message).Where("source_id = ?", sourceID).Scan(ctx)
	return message, orNotFound(err)
}

// History returns the latest answered messages of a conversation, oldest first.
func (s *Store) History(ctx context.Context, agentID int64, conversation string, limit int) ([]Message, error) {
	var messages []Message
	err := s.db.NewSelect().Model(&messages).
		Where("agent_id = ? AND conversation = ? AND state = ?", agentID, conversation, Answered).
		Order("id DESC").Limit(int64(limit)).Scan(ctx)
	slices.Reverse(messages)
	return messages, err
}

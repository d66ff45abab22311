package store

import (
	"context"
	"slices"
)

// UnfinishedFromChat lists the offered, queued and running messages that stand in the chat, where they can be
// edited or deleted. They have only their ids, tree and channel, and the oldest come first.
func (s *Store) UnfinishedFromChat(ctx context.Context) ([]Message, error) {
	return all[Message](ctx, s.db, `SELECT id, source_id, agent_id, tree, place FROM messages WHERE origin = ? AND id IN (
		SELECT id FROM messages INDEXED BY messages_unfinished WHERE state IN ('queued', 'running')
		UNION ALL SELECT id FROM messages INDEXED BY messages_offered WHERE state = 'offered') ORDER BY id`, FromChat)
}

// KeepParts drops a message's other parts. It returns ErrNotFound unless the message waits and has never run.
func (s *Store) KeepParts(ctx context.Context, messageID int64, keep func(Part) bool) error {
	return s.transact(ctx, func(tx *transaction) {
		var message Message
		if tx.scan(&message, "SELECT * FROM messages WHERE id = ? AND state IN ('offered', 'queued') AND NOT began", messageID) {
			message.Parts = slices.DeleteFunc(message.Parts, func(part Part) bool { return !keep(part) })
			tx.run(tx.NewUpdate().Model(&message).Column("parts").WherePK())
		}
	})
}

// HasBegun reports whether a conversation has a message that an agent got, or will get.
func (s *Store) HasBegun(ctx context.Context, agentID int64, conversation string) (bool, error) {
	return one[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM messages WHERE agent_id = ? AND conversation = ?
		AND origin = ? AND (began OR state NOT IN ('refused', 'cancelled')))`, agentID, conversation, FromChat)
}

package store

import "context"

// UnfinishedFromChat lists the offered, queued and running messages that stand in the chat, where they can be
// edited or deleted. They have only their ids, tree and channel, and the oldest come first.
func (s *Store) UnfinishedFromChat(ctx context.Context) ([]Message, error) {
	return all[Message](ctx, s.db, `SELECT id, source_id, agent_id, tree, place FROM messages WHERE origin = ? AND id IN (
		SELECT id FROM messages INDEXED BY messages_unfinished WHERE state IN ('queued', 'running')
		UNION ALL SELECT id FROM messages INDEXED BY messages_offered WHERE state = 'offered') ORDER BY id`, FromChat)
}

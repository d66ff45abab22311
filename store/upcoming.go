package store

import (
	"context"
	"time"
)

// An Upcoming message is the next queued one of its tree. It has what decides how its box starts.
type Upcoming struct {
	ID, AgentID  int64
	Tree         Tree
	Kind         MessageKind
	Mode         Mode
	Conversation string
	FreshSession bool
	// Model is the conversation's choice, if it has made one.
	Model string
}

// Upcoming lists those that are not delayed, also behind a running message, about in the order in which Claim takes them.
func (s *Store) Upcoming(ctx context.Context, now time.Time) ([]Upcoming, error) {
	return all[Upcoming](ctx, s.db, `SELECT m.id, m.agent_id, m.tree, m.kind, m.mode, coalesce(nullif(m.conversation, ''), a.channel_id) AS conversation,
			m.fresh_session AND NOT m.called_tool AS fresh_session, coalesce(o.model, '') AS model
		FROM messages m JOIN agents a ON a.id = m.agent_id
			LEFT JOIN conversation_options o ON o.agent_id = m.agent_id AND o.conversation = m.conversation
		WHERE m.id IN (SELECT coalesce(max(id) FILTER (WHERE began), min(id)) FROM messages INDEXED BY messages_queued WHERE state = 'queued' GROUP BY tree)
			AND coalesce(m.not_before <= ?, TRUE) AND a.state = 'ready'
		ORDER BY a.served_at, m.id`, now)
}

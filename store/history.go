package store

import (
	"context"
	"slices"
	"time"
)

// MaxHistory is how many messages back a session's history is read.
const MaxHistory = 500

// In these, ?0 is an agent's id and ?1 a conversation.
const (
	lastMessage = "(SELECT last_message_id FROM sessions WHERE agent_id = ?0 AND conversation = ?1)"
	// withHistory names the entries of the conversation's session, at most ?2. The newest has age 1.
	withHistory = `WITH RECURSIVE history AS (
		SELECT *, 1 AS age FROM session_entries WHERE message_id = ` + lastMessage + `
		UNION ALL SELECT e.*, age + 1 FROM history h JOIN session_entries e ON e.message_id = h.previous_message_id WHERE age < ?2) `
)

// History returns the latest messages of a conversation's session, oldest first: those that were answered, and
// those that ended after the agent had said or done something. Some may have been sent in another conversation.
func (s *Store) History(ctx context.Context, agentID int64, conversation string, limit int) ([]Message, error) {
	messages, err := all[Message](ctx, s.db, withHistory+`SELECT m.* FROM history h CROSS JOIN messages m ON m.id = h.message_id
		WHERE state = 'answered' OR state IN ('cancelled', 'failed', 'refused') AND (called_tool OR EXISTS (SELECT 1 FROM turn_words WHERE message_id = m.id))
		ORDER BY age LIMIT ?3`, agentID, conversation, MaxHistory, limit)
	slices.Reverse(messages)
	return messages, err
}

// MessagesSince returns a message of a conversation's session and those after it, oldest first, with the id of
// the one before it, or 0 if there is none. It returns ErrNotFound if the session has no such message.
func (s *Store) MessagesSince(ctx context.Context, agentID int64, conversation string, messageID int64) (messages []Message, previousID int64, err error) {
	messages, err = all[Message](ctx, s.db, withHistory+`SELECT m.* FROM history h CROSS JOIN messages m ON m.id = h.message_id
		WHERE age <= (SELECT age FROM history WHERE message_id = ?3) ORDER BY age DESC`, agentID, conversation, MaxHistory, messageID)
	if err != nil {
		return nil, 0, err
	} else if len(messages) == 0 {
		return nil, 0, ErrNotFound
	}
	previousID, err = s.MessageBefore(ctx, messageID)
	return messages, previousID, err
}

// MessageBefore returns the id of the message that another followed in its session, or 0 if it was the first.
func (s *Store) MessageBefore(ctx context.Context, messageID int64) (int64, error) {
	return one[int64](ctx, s.db, "SELECT previous_message_id FROM session_entries WHERE message_id = ?", messageID)
}

// A Branch is the part of one of the engine's sessions that a new session begins with.
type Branch struct {
	EngineID string
	// Position is the engine's name for where the part ends. Empty takes the whole session.
	Position string
}

// BranchOf returns where a session's history lies, if its own EngineID has none of it yet. It returns
// the zero Branch if there is no such place, or if it is not known where the history ends there.
func (s *Store) BranchOf(ctx context.Context, session Session) (Branch, error) {
	// A message that did nothing may never have reached its session.
	return orZero(one[Branch](ctx, s.db, withHistory+`, latest AS (
			SELECT h.*, EXISTS (SELECT 1 FROM session_entries e WHERE e.previous_message_id = h.message_id AND e.engine_id = h.engine_id) AS went_on
			FROM history h CROSS JOIN messages m ON m.id = h.message_id WHERE position <> '' OR state = 'answered' OR called_tool ORDER BY age LIMIT 1)
		SELECT engine_id, iif(went_on, position, '') AS position FROM latest WHERE engine_id NOT IN ('', ?3) AND (position <> '' OR NOT went_on)`,
		session.AgentID, session.Conversation, MaxHistory, session.EngineID))
}

// isInChat holds for a message m of a conversation that people have in a channel or thread, and not of a schedule or the like.
const isInChat = "(m.conversation = m.place OR m.conversation = (SELECT channel_id FROM agents WHERE id = m.agent_id))"

// SessionEnds returns the last message of each session in an agent's channel and threads, newest first.
func (s *Store) SessionEnds(ctx context.Context, agentID int64, limit int) ([]Message, error) {
	return all[Message](ctx, s.db, `SELECT m.* FROM messages m CROSS JOIN session_entries e ON e.message_id = m.id
		WHERE m.agent_id = ?0 AND `+isInChat+`
			AND NOT EXISTS (SELECT 1 FROM session_entries next CROSS JOIN messages n ON n.id = next.message_id
				WHERE next.previous_message_id = m.id AND n.conversation = m.conversation)
		ORDER BY m.id DESC LIMIT ?1`, agentID, limit)
}

// sessionsBehind selects the engine's ids of the sessions that hold the history of the agent ?0's conversations,
// or that of the messages which more selects.
func sessionsBehind(more string) string {
	return `WITH RECURSIVE reached (id) AS (SELECT last_message_id FROM sessions WHERE agent_id = ?0 ` + more + `
			UNION SELECT previous_message_id FROM reached JOIN session_entries ON message_id = id)
		SELECT engine_id FROM reached JOIN session_entries ON message_id = id UNION SELECT engine_id FROM sessions WHERE agent_id = ?0`
}

// SessionsToKeep lists the engine's ids of the sessions that an agent's conversations can go on from or back
// to, counting those that they left after a time.
func (s *Store) SessionsToKeep(ctx context.Context, agentID int64, leftAfter time.Time) ([]string, error) {
	return all[string](ctx, s.db, sessionsBehind(`UNION SELECT m.id FROM messages m CROSS JOIN session_entries e ON e.message_id = m.id
		WHERE m.agent_id = ?0 AND e.left_at >= ?1 AND `+isInChat), agentID, leftAfter)
}

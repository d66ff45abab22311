package store

import (
	"context"
	"time"
)

// A Session ties one conversation of one agent to the engine's record of it.
type Session struct {
	AgentID      int64  `bun:",pk"`
	Conversation string `bun:",pk"`
	// EngineID is empty until the conversation's first run, and from SwitchSession to the next.
	EngineID string
	// ContextUsed of ContextSize tokens were taken after the last run. Either may be 0 for unknown.
	ContextUsed, ContextSize int64
	// LastMessageID is where the session's history ends. Each message there names the one before it.
	LastMessageID int64
}

// Session returns a conversation's session, which may not have begun yet.
func (s *Store) Session(ctx context.Context, agentID int64, conversation string) (Session, error) {
	session, err := orZero(one[Session](ctx, s.db, "SELECT * FROM sessions WHERE agent_id = ? AND conversation = ?", agentID, conversation))
	session.AgentID, session.Conversation = agentID, conversation
	return session, err
}

// ForgetSession makes a conversation's next message start a new session.
func (s *Store) ForgetSession(ctx context.Context, agentID int64, conversation string) error {
	return s.SwitchSession(ctx, agentID, conversation, 0, "")
}

// SwitchSession makes a conversation go on after an earlier message, or from nothing if that is 0. Its next
// run begins a session of its own, which is told note. It may be repeated.
func (s *Store) SwitchSession(ctx context.Context, agentID int64, conversation string, afterID int64, note string) error {
	return s.transact(ctx, func(tx *transaction) {
		tx.exec("UPDATE session_entries SET left_at = ?2 WHERE message_id = "+lastMessage, agentID, conversation, time.Now())
		tx.exec("DELETE FROM sessions WHERE agent_id = ? AND conversation = ?", agentID, conversation)
		if afterID != 0 {
			tx.run(tx.NewInsert().Model(&Session{AgentID: agentID, Conversation: conversation, LastMessageID: afterID}))
			tx.exec("INSERT INTO undo_notes (agent_id, conversation, text) VALUES (?, ?, ?)", agentID, conversation, note)
		}
	})
}

// setSession makes a message the last of its conversation's session.
func setSession(tx *transaction, message Message, engineID, position string) {
	engineID = storable(engineID)
	var previous int64
	tx.scan(&previous, "SELECT coalesce("+lastMessage+", 0)", message.AgentID, message.Conversation)
	if previous != message.ID {
		// After a restore, a message may go on when later ones have run. It moves behind them.
		tx.exec(`UPDATE session_entries SET previous_message_id = (SELECT previous_message_id FROM session_entries WHERE message_id = ?0)
			WHERE previous_message_id = ?0`, message.ID)
		if message.FreshSession && !message.CalledTool {
			previous = 0
		}
		tx.exec("INSERT OR REPLACE INTO session_entries (message_id, previous_message_id, engine_id, position) VALUES (?, ?, '', '')", message.ID, previous)
	}
	tx.exec("UPDATE session_entries SET engine_id = ?, position = ? WHERE message_id = ?", engineID, storable(position), message.ID)
	tx.exec(`INSERT INTO sessions (agent_id, conversation, engine_id, last_message_id, context_used, context_size) VALUES (?, ?, ?, ?, 0, 0)
		ON CONFLICT DO UPDATE SET engine_id = excluded.engine_id, last_message_id = excluded.last_message_id`,
		message.AgentID, message.Conversation, engineID, message.ID)
}

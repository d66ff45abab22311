package store

import "context"

// A Session ties one conversation of one agent to the engine's record of it.
type Session struct {
	AgentID      int64  `bun:",pk"`
	Conversation string `bun:",pk"`
	// EngineID is empty until the conversation's first run.
	EngineID string
	// ContextUsed of ContextSize tokens were taken after the last run. Either may be 0 for unknown.
	ContextUsed, ContextSize int64
}

// Session returns a conversation's session, which may not have begun yet.
func (s *Store) Session(ctx context.Context, agentID int64, conversation string) (Session, error) {
	session, err := orZero(one[Session](ctx, s.db, "SELECT * FROM sessions WHERE agent_id = ? AND conversation = ?", agentID, conversation))
	session.AgentID, session.Conversation = agentID, conversation
	return session, err
}

// ForgetSession makes a conversation's next message start a new session.
func (s *Store) ForgetSession(ctx context.Context, agentID int64, conversation string) error {
	return run(ctx, s.db.NewDelete().Model(&Session{AgentID: agentID, Conversation: conversation}).WherePK())
}

func setSession(tx *transaction, message Message, engineID string) {
	session := Session{AgentID: message.AgentID, Conversation: message.Conversation, EngineID: storable(engineID)}
	tx.run(tx.NewInsert().Model(&session).On("CONFLICT DO UPDATE").Set("engine_id = excluded.engine_id"))
}

package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/uptrace/bun"
)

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
	session := Session{AgentID: agentID, Conversation: conversation}
	err := s.db.NewSelect().Model(&session).WherePK().Scan(ctx)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return session, err
}

// ForgetSession makes a conversation's next message start a new session.
func (s *Store) ForgetSession(ctx context.Context, agentID int64, conversation string) error {
	_, err := s.db.NewDelete().Model(&Session{AgentID: agentID, Conversation: conversation}).WherePK().Exec(ctx)
	return err
}

func setSession(ctx context.Context, tx bun.Tx, message Message, engineID string) error {
	session := Session{AgentID: message.AgentID, Conversation: message.Conversation, EngineID: storable(engineID)}
	_, err := tx.NewInsert().Model(&session).On("CONFLICT DO UPDATE").Set("engine_id = excluded.engine_id").Exec(ctx)
	return err
}

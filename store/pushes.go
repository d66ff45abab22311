package store

import (
	"context"
	"time"
)

// A Push is the update of one ref that a run sent through a route, and that the host did not reject.
// If the run was interrupted before the host answered, the update may not have been applied.
type Push struct {
	ID        int64 `bun:",pk,autoincrement"`
	AgentID   int64
	MessageID int64
	RunID     int64
	At        time.Time
	// Repository is an address in lower case, without ".git".
	Repository string
	// Ref is a full name, such as refs/heads/main.
	Ref string `store:"text"`
	// OldCommit is empty if the ref was created, and NewCommit if it was deleted.
	OldCommit, NewCommit string
}

// AddPushes stores the updates of a push that is about to be sent.
func (s *Store) AddPushes(ctx context.Context, pushes []Push) error {
	return run(ctx, s.db.NewInsert().Model(&pushes))
}

// DeletePush removes the run's latest record of an update, which the host has rejected.
func (s *Store) DeletePush(ctx context.Context, push Push) error {
	return s.exec(ctx, `DELETE FROM pushes WHERE id = (SELECT max(id) FROM pushes
		WHERE message_id = ? AND run_id = ? AND repository = ? AND ref = ? AND old_commit = ? AND new_commit = ?)`,
		push.MessageID, push.RunID, push.Repository, s.text(push.Ref), push.OldCommit, push.NewCommit)
}

// PushesSince lists what an agent has pushed through its routes since a time, oldest first.
func (s *Store) PushesSince(ctx context.Context, agentID int64, since time.Time) ([]Push, error) {
	return all[Push](ctx, s.db, "SELECT * FROM pushes WHERE agent_id = ? AND at >= ? ORDER BY id", agentID, since)
}

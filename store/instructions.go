package store

import "context"

// A SetAside is a change to an agent's instructions that waits for an admin to keep it.
type SetAside struct {
	Key     string
	AgentID int64
	// ChannelID is where it was shown.
	ChannelID string `bun:"place"`
}

// AddSetAside stores a change unless its key is taken, and drops all but the agent's newest.
func (s *Store) AddSetAside(ctx context.Context, change SetAside, keep int) error {
	return s.transact(ctx, func(tx *transaction) {
		tx.run(tx.NewInsert().Model(&change).On("CONFLICT DO NOTHING"))
		tx.exec(`DELETE FROM set_asides WHERE id IN (
			SELECT id FROM set_asides WHERE agent_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)`, change.AgentID, keep)
	})
}

// SetAside returns the change with a key, or ErrNotFound.
func (s *Store) SetAside(ctx context.Context, key string) (SetAside, error) {
	return one[SetAside](ctx, s.db, "SELECT key, agent_id, place FROM set_asides WHERE key = ?", key)
}

// SetAsideKeys lists the keys of an agent's changes.
func (s *Store) SetAsideKeys(ctx context.Context, agentID int64) ([]string, error) {
	return all[string](ctx, s.db, "SELECT key FROM set_asides WHERE agent_id = ?", agentID)
}

// DeleteSetAside succeeds if there is none.
func (s *Store) DeleteSetAside(ctx context.Context, key string) error {
	return s.exec(ctx, "DELETE FROM set_asides WHERE key = ?", key)
}

// TakeSetAsideNote reports whether a change was set aside in a channel since the last call.
func (s *Store) TakeSetAsideNote(ctx context.Context, agentID int64, channelID string) (bool, error) {
	rows, err := count(ctx, raw(s.db, "UPDATE set_asides SET told = TRUE WHERE agent_id = ? AND place = ? AND NOT told", agentID, channelID))
	return rows > 0, err
}

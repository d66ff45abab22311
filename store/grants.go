package store

import (
	"context"
	"time"
)

// A Grant is something that an admin has allowed an agent for good.
type Grant struct {
	AgentID   int64  `bun:",pk"`
	Key       string `bun:",pk"`
	GrantedBy string
	GrantedAt time.Time
}

// AddGrants stores grants, keeping those that exist.
func (s *Store) AddGrants(ctx context.Context, grants []Grant) error {
	_, err := s.db.NewInsert().Model(&grants).On("CONFLICT DO NOTHING").Exec(ctx)
	return err
}

// GrantKeys lists the keys of an agent's grants.
func (s *Store) GrantKeys(ctx context.Context, agentID int64) ([]string, error) {
	var keys []string
	err := s.db.NewSelect().Model((*Grant)(nil)).Column("key").Where("agent_id = ?", agentID).Order("key").Scan(ctx, &keys)
	return keys, err
}

// DeleteGrants forgets an agent's grants, and returns how many there were.
func (s *Store) DeleteGrants(ctx context.Context, agentID int64) (int64, error) {
	result, err := s.db.NewDelete().Model((*Grant)(nil)).Where("agent_id = ?", agentID).Exec(ctx)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

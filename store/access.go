package store

import (
	"context"
	"time"
)

// A Permit lets a user, or all who hold a role, use DisClaw.
type Permit struct {
	Who   string
	Admin bool
	// AgentID limits a member to one agent. Zero stands for all.
	AgentID   int64 `bun:",nullzero"`
	GrantedBy string
	GrantedAt time.Time
}

// AddPermit stores a permit, unless its like is there already.
func (s *Store) AddPermit(ctx context.Context, permit Permit) error {
	return run(ctx, s.db.NewInsert().Model(&permit).On("CONFLICT DO NOTHING").Returning("NULL"))
}

// DeletePermits removes the permits that are like these.
func (s *Store) DeletePermits(ctx context.Context, permits []Permit) error {
	return s.transact(ctx, func(tx *transaction) {
		for _, p := range permits {
			tx.exec("DELETE FROM permits WHERE who = ? AND admin = ? AND ifnull(agent_id, 0) = ?", p.Who, p.Admin, p.AgentID)
		}
	})
}

// Permits lists all permits, the oldest first.
func (s *Store) Permits(ctx context.Context) ([]Permit, error) {
	return all[Permit](ctx, s.db, "SELECT * FROM permits ORDER BY rowid")
}

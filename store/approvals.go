package store

import (
	"context"
	"time"

	"github.com/uptrace/bun"
)

// An Approval is standing consent, which an admin gave an agent with “Always allow”.
type Approval struct {
	bun.BaseModel `bun:"table:grants"`

	AgentID    int64     `bun:",pk"`
	Key        string    `bun:",pk"`
	ApprovedBy string    `bun:"granted_by"`
	ApprovedAt time.Time `bun:"granted_at"`
	// Subject is the start of the command, if Key is only that command's hash.
	Subject string
}

// AddApprovals stores approvals, keeping those that exist.
func (s *Store) AddApprovals(ctx context.Context, approvals []Approval) error {
	return run(ctx, s.db.NewInsert().Model(&approvals).On("CONFLICT DO NOTHING"))
}

// ApprovalKeys lists the keys of an agent's approvals.
func (s *Store) ApprovalKeys(ctx context.Context, agentID int64) ([]string, error) {
	return all[string](ctx, s.db, "SELECT key FROM grants WHERE agent_id = ? ORDER BY key", agentID)
}

// Approvals lists an agent's approvals, newest first.
func (s *Store) Approvals(ctx context.Context, agentID int64) ([]Approval, error) {
	return all[Approval](ctx, s.db, "SELECT * FROM grants WHERE agent_id = ? ORDER BY granted_at DESC, key", agentID)
}

// DeleteApproval forgets one approval.
func (s *Store) DeleteApproval(ctx context.Context, agentID int64, key string) error {
	return run(ctx, raw(s.db, "DELETE FROM grants WHERE agent_id = ? AND key = ?", agentID, key))
}

// DeleteApprovals forgets an agent's approvals, and returns how many there were.
func (s *Store) DeleteApprovals(ctx context.Context, agentID int64) (int64, error) {
	return count(ctx, raw(s.db, "DELETE FROM grants WHERE agent_id = ?", agentID))
}

package store

import (
	"context"
	"slices"
	"time"
)

// An AuditEntry is one action of an agent, with its verdict.
type AuditEntry struct {
	ID      int64 `bun:",pk,autoincrement"`
	AgentID int64
	RunID   int64
	At      time.Time
	Kind    string
	Summary string `store:"text"`
	Refused bool
	Reason  string `store:"text"`
	// Requester is empty in an entry whose message had expired before entries began to name one.
	Requester Requester `bun:"embed:requester_"`
	// AgentName is filled in when entries are read.
	AgentName string `bun:",scanonly"`
}

// AddAuditEntry appends to the audit log.
func (s *Store) AddAuditEntry(ctx context.Context, entry AuditEntry) error {
	return run(ctx, s.db.NewInsert().Model(&entry))
}

// Audit returns the latest entries, oldest first. An agentID of 0 stands for all agents.
func (s *Store) Audit(ctx context.Context, agentID int64, limit int) ([]AuditEntry, error) {
	var entries []AuditEntry
	query := s.db.NewSelect().Model(&entries).ColumnExpr("audit_entry.*, agents.name AS agent_name").
		Join("JOIN agents ON agents.id = agent_id").Order("audit_entry.id DESC").Limit(int64(limit))
	if agentID != 0 {
		query.Where("agent_id = ?", agentID)
	}
	err := query.Scan(ctx)
	slices.Reverse(entries)
	return entries, err
}

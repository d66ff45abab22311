package store

import (
	"context"
	"time"
)

// A Watch sends a prompt to an agent when files of its workspace change.
type Watch struct {
	ID      int64 `bun:",pk,autoincrement"`
	AgentID int64
	Glob    string
	Prompt  string `store:"text"`
	Author  Person `bun:"embed:author_"`

	// BusyAt is when the agent was last known to be at work. It is zero once Files includes that work.
	BusyAt time.Time `bun:",nullzero"`
	// RestoredAt is set by a restore, for as long as the next firing may be one that the old installation has made.
	RestoredAt time.Time `bun:",nullzero"`
	// Firings counts the firings, and so names the latest.
	Firings int
	// Outgoing is what the latest firing reports, until its message is known to be stored.
	Outgoing map[string]FileChange
	// Gathered is what the next firing will report.
	Gathered map[string]FileChange
	// Files is the baseline: the matching files as they were last seen, by path.
	Files map[string]FileVersion
}

// A FileVersion tells one state of a file from another.
type FileVersion struct {
	Size int64 `json:"s"`
	// Modified is in nanoseconds since 1970.
	Modified int64 `json:"m"`
}

// A FileChange is what became of a watched file.
type FileChange string

// The changes.
const (
	FileAdded   FileChange = "added"
	FileChanged FileChange = "changed"
	FileDeleted FileChange = "deleted"
)

// AddWatch stores a new watch and sets its ID.
func (s *Store) AddWatch(ctx context.Context, watch *Watch) error {
	return run(ctx, s.db.NewInsert().Model(watch).Returning("id"))
}

// Watches lists an agent's watches, oldest first.
func (s *Store) Watches(ctx context.Context, agentID int64) ([]Watch, error) {
	return all[Watch](ctx, s.db, "SELECT * FROM watches WHERE agent_id = ? ORDER BY id", agentID)
}

// WatchingAgents lists the agents that have a watch.
func (s *Store) WatchingAgents(ctx context.Context) ([]Agent, error) {
	return all[Agent](ctx, s.db, "SELECT * FROM agents WHERE id IN (SELECT agent_id FROM watches)")
}

// SaveWatch stores all that a watch has seen and done. It returns ErrNotFound if the watch is gone.
func (s *Store) SaveWatch(ctx context.Context, watch Watch) error {
	return mustChange(ctx, s.db.NewUpdate().Model(&watch).Column("busy_at", "restored_at", "firings", "outgoing", "gathered", "files").WherePK(), ErrNotFound)
}

// SaveWatchBusy is SaveWatch for BusyAt alone.
func (s *Store) SaveWatchBusy(ctx context.Context, watch Watch) error {
	return mustChange(ctx, s.db.NewUpdate().Model(&watch).Column("busy_at").WherePK(), ErrNotFound)
}

// DeleteWatch removes a watch, and succeeds when it is gone already.
func (s *Store) DeleteWatch(ctx context.Context, id int64) error {
	return run(ctx, s.db.NewDelete().Model(&Watch{ID: id}).WherePK())
}

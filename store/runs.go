package store

import (
	"context"
	"time"
)

// A Run is one time that a message was put to an agent.
type Run struct {
	ID         int64 `bun:",pk,autoincrement"`
	AgentID    int64
	MessageID  int64
	StartedAt  time.Time
	DurationMS int64 `bun:"duration_ms"`
	// Outcome is empty while the run lasts.
	Outcome string
	Usage
}

// outcomeInterrupted is the outcome of a run whose process died.
const outcomeInterrupted = "cut_off"

// Usage is what model requests have used.
type Usage struct {
	InputTokens      int64
	OutputTokens     int64
	CacheReadTokens  int64
	CacheWriteTokens int64
	// CostUSD is at list prices.
	CostUSD float64 `bun:"cost_usd"`
}

// Tokens is the sum of all kinds.
func (u Usage) Tokens() int64 {
	return u.InputTokens + u.OutputTokens + u.CacheReadTokens + u.CacheWriteTokens
}

// Plus returns the sum of two usages.
func (u Usage) Plus(more Usage) Usage {
	return Usage{
		InputTokens:      u.InputTokens + more.InputTokens,
		OutputTokens:     u.OutputTokens + more.OutputTokens,
		CacheReadTokens:  u.CacheReadTokens + more.CacheReadTokens,
		CacheWriteTokens: u.CacheWriteTokens + more.CacheWriteTokens,
		CostUSD:          u.CostUSD + more.CostUSD,
	}
}

// BeginRun stores the session that a message is about to be put to, and the run with it unless
// that has an ID already, as when a lost session is replaced.
func (s *Store) BeginRun(ctx context.Context, message Message, run *Run, session string) error {
	return s.transact(ctx, func(tx *transaction) {
		setSession(tx, message, session, "")
		if run.ID == 0 {
			run.AgentID, run.MessageID = message.AgentID, message.ID
			tx.scan(&run.ID, `INSERT INTO runs (agent_id, message_id, started_at, duration_ms, outcome, input_tokens, output_tokens,
				cache_read_tokens, cache_write_tokens, cost_usd, counted_at, newest_post_id)
				VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT coalesce(max(id), 0) FROM posts)) RETURNING id`,
				run.AgentID, run.MessageID, run.StartedAt, run.DurationMS, run.Outcome, run.InputTokens, run.OutputTokens,
				run.CacheReadTokens, run.CacheWriteTokens, run.CostUSD, time.Now().Unix())
			tx.exec("UPDATE messages SET began = TRUE WHERE id = ?", message.ID)
			endPause(tx, message, nil)
		}
	})
}

// UpdateRun stores a run's figures so far, so that a crash loses none.
func (s *Store) UpdateRun(ctx context.Context, run Run) error {
	return s.transact(ctx, func(tx *transaction) { updateRun(tx, &run) })
}

// updateRun reads the clock inside the transaction, so nothing is booked to a quarter of an hour
// that a reader has already seen end.
func updateRun(tx *transaction, run *Run) {
	tx.exec(`UPDATE runs SET duration_ms = ?, outcome = ?, input_tokens = ?, output_tokens = ?, cache_read_tokens = ?, cache_write_tokens = ?,
		cost_usd = ?, counted_at = ? WHERE id = ?`, run.DurationMS, run.Outcome, run.InputTokens, run.OutputTokens, run.CacheReadTokens,
		run.CacheWriteTokens, run.CostUSD, time.Now().Unix(), run.ID)
}

// Runs lists the runs of a message, oldest first.
func (s *Store) Runs(ctx context.Context, messageID int64) ([]Run, error) {
	return all[Run](ctx, s.db, `SELECT id, agent_id, message_id, started_at, duration_ms, outcome, input_tokens, output_tokens,
		cache_read_tokens, cache_write_tokens, cost_usd FROM runs WHERE message_id = ? ORDER BY id`, messageID)
}

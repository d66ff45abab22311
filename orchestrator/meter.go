package orchestrator

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/store"
)

// A meter keeps a run's row in the store up to date, so that a crash loses none of what it has used.
type meter struct {
	store *store.Store

	mu  sync.Mutex
	row store.Run
	// unstored is set while the store lacks some of the usage.
	unstored atomic.Bool
}

// begin stores the session of a box, and the run's row if that is its first.
func (m *meter) begin(ctx context.Context, message store.Message, session string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	row := m.row
	if row.ID == 0 {
		row.StartedAt = time.Now()
	}
	err := m.store.BeginRun(ctx, message, &row, session)
	if err == nil {
		m.row = row
	}
	return err
}

// add takes no context, since money is spent whether or not the run was cancelled.
func (m *meter) add(usage store.Usage) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.row.Usage, m.row.DurationMS = m.row.Plus(usage), time.Since(m.row.StartedAt).Milliseconds()
	err := m.store.UpdateRun(context.Background(), m.row)
	m.unstored.Store(err != nil)
	return err
}

// flush stores what an earlier add could not.
func (m *meter) flush() error {
	if m.unstored.Load() {
		return m.add(store.Usage{})
	}
	return nil
}

// end stores an ending, with the run's last figures if it began.
func (m *meter) end(ctx context.Context, ending store.Ending, outcome string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.row.ID != 0 {
		m.row.Outcome, m.row.DurationMS = outcome, time.Since(m.row.StartedAt).Milliseconds()
		ending.Run = &m.row
	}
	return m.store.End(ctx, ending)
}

func (m *meter) current() store.Run {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.row
}

func (m *meter) log(log *slog.Logger, wasWarm bool) {
	row := m.current()
	log.Info("run ended", "run", row.ID, "outcome", row.Outcome, "warm", wasWarm, "duration_ms", row.DurationMS,
		"input_tokens", row.InputTokens, "output_tokens", row.OutputTokens,
		"cache_read_tokens", row.CacheReadTokens, "cache_write_tokens", row.CacheWriteTokens, "cost_usd", row.CostUSD)
}

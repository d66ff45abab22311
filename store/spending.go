package store

import (
	"context"
	"time"
)

// SpendingStep is the ledger's grain. The times given to it must fall on one, as every midnight does.
const SpendingStep = 15 * time.Minute

// Spending is what an agent's runs used over some time. It outlasts the runs and the agent.
// Runs counts each message once, when its first run begins. Tokens and cost count when they are stored.
type Spending struct {
	// AgentID is zero for all deleted agents together.
	AgentID int64
	Runs    int
	Usage
}

const (
	spendingSums = `sum(runs) AS runs, total(usd) AS cost_usd,
		sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens,
		sum(cache_read_tokens) AS cache_read_tokens, sum(cache_write_tokens) AS cache_write_tokens`
	sumSpending = "SELECT coalesce(agent_id, 0) AS agent_id, " + spendingSums + " FROM spending WHERE quarter >= ? AND quarter < ?"
)

// Spending sums, by agent, what was used at from or later and before until.
func (s *Store) Spending(ctx context.Context, from, until time.Time) ([]Spending, error) {
	return all[Spending](ctx, s.db, sumSpending+" GROUP BY 1", from.Unix(), until.Unix())
}

// SpendingOf is Spending for one agent.
func (s *Store) SpendingOf(ctx context.Context, agentID int64, from, until time.Time) (Spending, error) {
	return one[Spending](ctx, s.db, sumSpending+" AND agent_id = ?", from.Unix(), until.Unix(), agentID)
}

// TotalSpending is Spending for all agents together, and takes no longer for many.
func (s *Store) TotalSpending(ctx context.Context, from, until time.Time) (Spending, error) {
	return one[Spending](ctx, s.db, "SELECT "+spendingSums+" FROM total_spending WHERE quarter >= ? AND quarter < ?", from.Unix(), until.Unix())
}

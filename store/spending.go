package store

import (
	"context"
	"time"
)

// Spending is what an agent's runs used over some time. It outlasts the runs and the agent.
type Spending struct {
	// AgentID is zero for all deleted agents together.
	AgentID int64
	Runs    int
	Usage
	// USD is the engine's estimate.
	USD float64 `bun:"usd"`
}

// Spending sums, by agent, the runs that began at from or later and before until. Both must
// fall on a quarter of an hour, as every midnight does.
func (s *Store) Spending(ctx context.Context, from, until time.Time) ([]Spending, error) {
	var sums []Spending
	err := s.db.NewRaw(`
		SELECT coalesce(agent_id, 0) AS agent_id, sum(runs) AS runs, total(usd) AS usd,
			sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens,
			sum(cache_read_tokens) AS cache_read_tokens, sum(cache_write_tokens) AS cache_write_tokens
		FROM spending WHERE quarter >= ? AND quarter < ? GROUP BY 1`, from.Unix(), until.Unix()).Scan(ctx, &sums)
	return sums, err
}

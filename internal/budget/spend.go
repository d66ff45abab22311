package budget

import (
	"context"
	"fmt"
	"time"
)

// Spend is what runs used. A run counts towards the day on which it began.
type Spend struct {
	Runs int
	// Tokens counts every kind, cache reads included.
	Tokens int64
	// USD is the CLI's estimate.
	USD float64
}

// Today returns today's spend by agent id. Agents that have not run today are absent.
func (s *Service) Today(ctx context.Context) (map[int64]Spend, error) {
	now := time.Now().In(s.location)
	sums, err := s.store.Spending(ctx, startOfDay(now, 0), startOfDay(now, 1))
	if err != nil {
		return nil, fmt.Errorf("read today's spending: %w", err)
	}
	spends := make(map[int64]Spend, len(sums))
	for _, sum := range sums {
		if sum.AgentID != 0 {
			spends[sum.AgentID] = Spend{Runs: sum.Runs, Tokens: sum.Tokens(), USD: sum.USD}
		}
	}
	return spends, nil
}

// startOfDay returns the first instant of the day that comes so many days after now's.
func startOfDay(now time.Time, days int) time.Time {
	start := time.Date(now.Year(), now.Month(), now.Day()+days, 0, 0, 0, 0, now.Location())
	if start.Hour() == 23 { // The clocks skip this midnight, and Date chose the evening before.
		_, start = start.ZoneBounds()
	}
	return start
}

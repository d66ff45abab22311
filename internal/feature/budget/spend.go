package budget

import (
	"context"
	"sync"
	"time"

	"github.com/disclaw/disclaw/store"
)

// Spend is what runs used.
type Spend struct {
	Runs int
	// Tokens counts every kind, cache reads included.
	Tokens int64
	// USD is at list prices.
	USD float64
}

func (s Spend) plus(sums ...store.Spending) Spend {
	for _, sum := range sums {
		s = Spend{Runs: s.Runs + sum.Runs, Tokens: s.Tokens + sum.Tokens(), USD: s.USD + sum.CostUSD}
	}
	return s
}

// Today returns today's spend by agent id, with all deleted agents under 0. Agents that have not run today are absent.
func (s *Service) Today(ctx context.Context) (map[int64]Spend, error) {
	return s.spendOn(ctx, s.now(), 0)
}

// spendOn returns the spend on the day that is this many days from now, by agent id.
func (s *Service) spendOn(ctx context.Context, now time.Time, days int) (map[int64]Spend, error) {
	sums, err := s.store.Spending(ctx, startOfDay(now, days), startOfDay(now, days+1))
	spends := make(map[int64]Spend, len(sums))
	for _, sum := range sums {
		spends[sum.AgentID] = Spend{}.plus(sum)
	}
	return spends, err
}

// lastDays returns the spending of the last days, today included, by agent id.
func (s *Service) lastDays(ctx context.Context, now time.Time, days int) (map[int64]store.Spending, error) {
	sums, err := s.store.Spending(ctx, startOfDay(now, 1-days), startOfDay(now, 1))
	byAgent := make(map[int64]store.Spending, len(sums))
	for _, sum := range sums {
		byAgent[sum.AgentID] = sum
	}
	return byAgent, err
}

// A monthCache remembers the part of the month that is over, so that each step of the ledger is
// summed once and not after every model request.
type monthCache struct {
	mu          sync.Mutex
	from, until time.Time
	past        Spend
}

// at returns what all agents have spent in now's month.
func (m *monthCache) at(ctx context.Context, db *store.Store, now time.Time) (Spend, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	start, step := startOfMonth(now, 0), now.Truncate(store.SpendingStep)
	if !m.from.Equal(start) || step.Before(m.until) { // a new month, or the clock was set back
		m.from, m.until, m.past = start, start, Spend{}
	}
	if m.until.Before(step) {
		sum, err := db.TotalSpending(ctx, m.until, step)
		if err != nil {
			return Spend{}, err
		}
		m.until, m.past = step, m.past.plus(sum)
	}
	sum, err := db.TotalSpending(ctx, step, startOfMonth(now, 1))
	return m.past.plus(sum), err
}

// startOfDay returns the first instant of the day that is this many days from now.
func startOfDay(now time.Time, days int) time.Time {
	return midnight(now.Year(), now.Month(), now.Day()+days, now.Location())
}

func startOfMonth(now time.Time, months time.Month) time.Time {
	return midnight(now.Year(), now.Month()+months, 1, now.Location())
}

func midnight(year int, month time.Month, day int, location *time.Location) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, location)
	if start.Hour() == 23 { // The clocks skip this midnight, and Date chose the evening before.
		_, start = start.ZoneBounds()
	}
	return start
}

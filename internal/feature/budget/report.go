package budget

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// RecentDays is how far a Report looks back, today included.
const RecentDays = 30

// A Report is what some agents have used.
type Report struct {
	// Agents come with today's busiest first. For an admin, all deleted agents follow as one.
	Agents []AgentUsage
	// Monthly is the whole installation's budget.
	Monthly []Quota
	// Requesters are those who asked these agents, the most expensive first.
	Requesters []RequesterUsage
}

// AgentUsage is one agent's part of a Report.
type AgentUsage struct {
	Name          string
	Today, Recent store.Spending
	Daily         []Quota
}

// Report covers the named agent, or without a name all that the person may use.
func (s *Service) Report(ctx context.Context, by orchestrator.Person, name string) (Report, error) {
	agents, err := s.agentsFor(ctx, by, name)
	if err != nil {
		return Report{}, err
	}
	now := s.now()
	today, err := s.lastDays(ctx, now, 1)
	if err != nil {
		return Report{}, err
	}
	recent, err := s.lastDays(ctx, now, RecentDays)
	if err != nil {
		return Report{}, err
	}
	var report Report
	for _, agent := range agents {
		report.Agents = append(report.Agents, AgentUsage{
			Name: agent.Name, Today: today[agent.ID], Recent: recent[agent.ID], Daily: s.dailyQuotas(agent, today[agent.ID], now),
		})
	}
	slices.SortStableFunc(report.Agents, func(a, b AgentUsage) int {
		return cmp.Or(cmp.Compare(b.Today.Tokens(), a.Today.Tokens()), cmp.Compare(b.Recent.Tokens(), a.Recent.Tokens()))
	})
	if _, spent := recent[0]; spent && name == "" && s.orch.CheckAdmin(by) == nil {
		report.Agents = append(report.Agents, AgentUsage{Name: "Deleted agents", Today: today[0], Recent: recent[0]})
	}
	if report.Requesters, err = s.requesters(ctx, agents, now); err != nil {
		return Report{}, err
	}
	report.Monthly, err = s.monthlyQuotas(ctx, now)
	return report, err
}

func (s *Service) agentsFor(ctx context.Context, by orchestrator.Person, name string) ([]store.Agent, error) {
	if err := s.orch.CheckMember(by); err != nil {
		return nil, err
	}
	if name == "" {
		return s.orch.AgentsFor(ctx, by)
	}
	agent, err := s.orch.AgentFor(ctx, by, name)
	return []store.Agent{agent}, err
}

// CacheHitRate is the share of the input that was read from the cache, from 0 to 1.
func CacheHitRate(usage store.Usage) float64 {
	return float64(usage.CacheReadTokens) / float64(max(1, usage.Tokens()-usage.OutputTokens))
}

// RequesterUsage is what one person has spent by one route, such as their own messages or a schedule.
type RequesterUsage struct {
	Requester     store.Requester
	Today, Recent Spend
}

// requesters counts only the work of the given agents.
func (s *Service) requesters(ctx context.Context, agents []store.Agent, now time.Time) ([]RequesterUsage, error) {
	earlier, err := s.store.SpendingByRequester(ctx, startOfDay(now, 1-RecentDays), startOfDay(now, 0))
	if err != nil {
		return nil, err
	}
	today, err := s.store.SpendingByRequester(ctx, startOfDay(now, 0), startOfDay(now, 1))
	if err != nil {
		return nil, err
	}
	var usages []RequesterUsage
	positions := map[store.Requester]int{}
	for i, sum := range slices.Concat(earlier, today) {
		if !slices.ContainsFunc(agents, func(agent store.Agent) bool { return agent.ID == sum.AgentID }) {
			continue
		}
		key := sum.Requester
		key.Name = "" // People change their names.
		if _, known := positions[key]; !known {
			positions[key], usages = len(usages), append(usages, RequesterUsage{})
		}
		usage := &usages[positions[key]]
		usage.Requester, usage.Recent = sum.Requester, usage.Recent.add(sum)
		if i >= len(earlier) {
			usage.Today = usage.Today.add(sum)
		}
	}
	slices.SortStableFunc(usages, func(a, b RequesterUsage) int {
		return cmp.Or(cmp.Compare(b.Recent.USD, a.Recent.USD), cmp.Compare(b.Recent.Tokens, a.Recent.Tokens))
	})
	return usages, nil
}

func (s Spend) add(sum store.RequesterSpending) Spend {
	return Spend{Runs: s.Runs + sum.Runs, Tokens: s.Tokens + sum.Tokens, USD: s.USD + sum.USD}
}

// A Day is what was spent from one midnight to the next.
type Day struct {
	Start time.Time
	// Agents holds the spend by agent id, with all deleted agents under 0.
	Agents map[int64]Spend
	// Requesters says who asked for the runs that began on this day.
	Requesters []store.RequesterSpending
}

// History returns the last days to an admin, with today last.
func (s *Service) History(ctx context.Context, by orchestrator.Person, days int) ([]Day, error) {
	if err := s.orch.CheckAdmin(by); err != nil {
		return nil, err
	}
	now := s.now()
	var history []Day
	// A query for each day, so that the queue's own queries are not held up.
	for ahead := 1 - days; ahead <= 0; ahead++ {
		agents, err := s.spendOn(ctx, now, ahead)
		if err != nil {
			return nil, err
		}
		requesters, err := s.store.SpendingByRequester(ctx, startOfDay(now, ahead), startOfDay(now, ahead+1))
		if err != nil {
			return nil, err
		}
		history = append(history, Day{Start: startOfDay(now, ahead), Agents: agents, Requesters: requesters})
	}
	return history, nil
}

package budget

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// A Measure is what a limit counts.
type Measure string

// The measures, named as in the settings.
const (
	Runs   Measure = "runs"
	Tokens Measure = "tokens"
	USD    Measure = "usd"
)

// A Quota is one limit of a budget, and how much of it is used.
type Quota struct {
	Measure     Measure
	Used, Limit float64
	Resets      time.Time
	// agent is zero for the monthly budget.
	agent store.Agent
}

// Percent is how much is used, rounded down. It can pass 100.
func (q Quota) Percent() int {
	const slack, maxPercent = 1e-9, 1e6 // Ten dimes add up to a hair under a dollar.
	return int(min(q.Used/q.Limit*100+slack, maxPercent))
}

func (q Quota) usedUp() bool  { return q.Percent() >= 100 }
func (q Quota) monthly() bool { return q.agent.ID == 0 }

func (q Quota) String() string {
	switch q.Measure {
	case USD:
		return fmt.Sprintf("$%.2f of $%.2f", q.Used, q.Limit)
	case Tokens:
		return withCommas(q.Used) + " of " + withUnit(q.Limit, "token")
	default:
		return withCommas(q.Used) + " of " + withUnit(q.Limit, "run")
	}
}

// explain says which budget this is, how much is used, when it resets and how to raise it.
func (q Quota) explain() notice.Notice {
	budget, raise := "The daily budget of **"+q.agent.Name+"**", notice.New("An admin can raise it with %s.", notice.ConfigureAgent)
	if q.monthly() {
		budget, raise = "The monthly budget of all agents", notice.New("To raise it, change `monthly_budget` in disclaw.yaml.")
	}
	state := "used up"
	if !q.usedUp() {
		state = fmt.Sprintf("%d%% used", q.Percent())
	}
	return notice.New("%s is %s: %s. It resets %s. %s", budget, state, q, notice.AtAndIn(q.Resets), raise)
}

// quotasOf returns a Quota for each limit that a budget has.
func quotasOf(budget store.Budget, spend Spend, resets time.Time, agent store.Agent) []Quota {
	return slices.DeleteFunc([]Quota{
		{Runs, float64(spend.Runs), float64(budget.Runs), resets, agent},
		{Tokens, float64(spend.Tokens), float64(budget.Tokens), resets, agent},
		{USD, spend.USD, budget.USD, resets, agent},
	}, func(q Quota) bool { return q.Limit <= 0 })
}

func (s *Service) dailyQuotas(agent store.Agent, today store.Spending, now time.Time) []Quota {
	budget := s.limits.Load().Daily
	if agent.Budget != nil {
		budget = *agent.Budget
	}
	return quotasOf(budget, Spend{}.plus(today), startOfDay(now, 1), agent)
}

func (s *Service) monthlyQuotas(ctx context.Context, now time.Time) ([]Quota, error) {
	monthly := s.limits.Load().Monthly
	if monthly == (store.Budget{}) {
		return nil, nil
	}
	spend, err := s.month.at(ctx, s.store, now)
	if err != nil {
		return nil, fmt.Errorf("read the month's spending: %w", err)
	}
	return quotasOf(monthly, spend, startOfMonth(now, 1), store.Agent{}), nil
}

// quotas returns every limit that applies to an agent. The monthly ones come first: they reset last.
func (s *Service) quotas(ctx context.Context, agent store.Agent) ([]Quota, error) {
	now := s.now()
	today, err := s.store.SpendingOf(ctx, agent.ID, startOfDay(now, 0), startOfDay(now, 1))
	if err != nil {
		return nil, fmt.Errorf("read the agent's spending: %w", err)
	}
	monthly, err := s.monthlyQuotas(ctx, now)
	return append(monthly, s.dailyQuotas(agent, today, now)...), err
}

// UsedUp explains the budget that keeps an agent from running. It is empty if none does.
func (s *Service) UsedUp(ctx context.Context, agent store.Agent) (notice.Notice, error) {
	quotas, err := s.quotas(ctx, agent)
	if at := slices.IndexFunc(quotas, Quota.usedUp); at >= 0 {
		return quotas[at].explain(), err
	}
	return notice.Notice{}, err
}

func withUnit(count float64, unit string) string {
	if count != 1 {
		unit += "s"
	}
	return withCommas(count) + " " + unit
}

// withCommas writes a whole number with commas.
func withCommas(count float64) string {
	digits := strconv.FormatFloat(count, 'f', 0, 64)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

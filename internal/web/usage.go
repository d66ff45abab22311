package web

import (
	"time"

	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

const maxUsageDays = 366

func (s *Server) showUsage(r request) (usage api.UsageHistory, err error) {
	count, err := numberInQuery(r, "days", budget.RecentDays, maxUsageDays)
	if err != nil {
		return usage, err
	}
	days, err := s.opts.Budget.History(r.Context(), r.person(), int(count))
	if err != nil {
		return usage, err
	}
	agents, err := s.core.Agents(r.Context()) // One that is being deleted counts as deleted, as in the list of agents.
	if err != nil {
		return usage, err
	}
	names := map[int64]string{}
	for _, agent := range agents {
		names[agent.ID] = agent.Name
	}
	usage.TimeZone = zoneName(s.opts.Location)
	for _, day := range days {
		spends := map[string]api.Spend{}
		for id, spend := range day.Agents {
			spends[names[id]] = plus(spends[names[id]], spend)
		}
		var requesters []api.RequesterSpend
		for _, sum := range day.Requesters {
			requesters = append(requesters, api.RequesterSpend{
				Agent: names[sum.AgentID], AskedBy: askedBy(sum.Requester), Spend: api.Spend{Runs: sum.Runs, Tokens: sum.Tokens, USD: sum.USD},
			})
		}
		usage.Days = append(usage.Days, api.Day{Date: day.Start.Format(time.DateOnly), Agents: spends, Requesters: requesters})
	}
	report, err := s.opts.Budget.Report(r.Context(), r.person(), "")
	usage.Budgets = appendGauges([]api.Gauge{}, "", report.Monthly)
	for _, agent := range report.Agents {
		usage.Budgets = appendGauges(usage.Budgets, agent.Name, agent.Daily)
	}
	return usage, err
}

func plus(sum api.Spend, more budget.Spend) api.Spend {
	return api.Spend{Runs: sum.Runs + more.Runs, Tokens: sum.Tokens + more.Tokens, USD: sum.USD + more.USD}
}

func askedBy(requester store.Requester) api.AskedBy {
	return api.AskedBy{Requester: requester.String(), RequesterID: requester.ID}
}

// zoneName gives the system's own zone, which Go calls Local, by its abbreviation.
func zoneName(location *time.Location) string {
	if location == time.Local {
		return time.Now().Format("MST")
	}
	return location.String()
}

func appendGauges(list []api.Gauge, agent string, gauges []budget.Quota) []api.Gauge {
	for _, g := range gauges {
		list = append(list, api.Gauge{Agent: agent, Measure: string(g.Measure), Used: g.Used, Limit: g.Limit, Resets: g.Resets})
	}
	return list
}

package manage

import (
	"cmp"
	"context"
	"slices"

	"github.com/disclaw/disclaw/internal/budget"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A Summary is an agent and how it stands.
type Summary struct {
	store.Agent
	Working bool
	Queued  int
	Today   budget.Spend
}

// List returns the agents that a person may use, the one used last first.
func (s *Service) List(ctx context.Context, by orchestrator.Person) ([]Summary, error) {
	if err := s.orch.CheckMember(by); err != nil {
		return nil, err
	}
	agents, err := s.orch.Agents(ctx)
	if err != nil {
		return nil, err
	}
	agents = slices.DeleteFunc(agents, func(agent store.Agent) bool { return s.orch.CheckAgent(by, agent) != nil })
	s.checkChannels(ctx, agents)
	today, err := s.opts.Budget.Today(ctx)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(agents))
	for i, agent := range agents {
		status, err := s.orch.Status(ctx, by, agent, agent.ChannelID)
		if err != nil {
			return nil, err
		}
		summaries[i] = Summary{Agent: agent, Working: status.Running != nil, Queued: len(status.Queued), Today: today[agent.ID]}
	}
	slices.SortFunc(summaries, func(a, b Summary) int { return cmp.Or(b.ServedAt.Compare(a.ServedAt), cmp.Compare(a.Name, b.Name)) })
	return summaries, nil
}

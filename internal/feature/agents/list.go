package agents

import (
	"cmp"
	"context"
	"slices"

	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A Summary is an agent with its status and spending.
type Summary struct {
	store.Agent
	// UsesModel is the agent's own model, or else its profile's.
	UsesModel string
	Status    orchestrator.Status
	Today     budget.Spend
	// OverBudget explains a budget that is used up, if there is one.
	OverBudget notice.Notice
}

// List is Overview, but first checks that the agents' channels still exist.
func (s *Service) List(ctx context.Context, by orchestrator.Person) ([]Summary, error) {
	agents, err := s.agentsFor(ctx, by)
	if err != nil {
		return nil, err
	}
	s.checkChannels(ctx, agents)
	return s.Summarize(ctx, by, agents...)
}

// Overview returns the agents that a person may use. It does not call the chat.
func (s *Service) Overview(ctx context.Context, by orchestrator.Person) ([]Summary, error) {
	agents, err := s.agentsFor(ctx, by)
	if err != nil {
		return nil, err
	}
	return s.Summarize(ctx, by, agents...)
}

func (s *Service) agentsFor(ctx context.Context, by orchestrator.Person) ([]store.Agent, error) {
	if err := s.orch.CheckMember(by); err != nil {
		return nil, err
	}
	return s.orch.AgentsFor(ctx, by)
}

// Summarize returns a Summary of each agent, the most recently used first.
func (s *Service) Summarize(ctx context.Context, by orchestrator.Person, agents ...store.Agent) ([]Summary, error) {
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
		summaries[i] = Summary{Agent: agent, UsesModel: agent.Model, Status: status, Today: today[agent.ID]}
		if summaries[i].OverBudget, err = s.opts.Budget.UsedUp(ctx, agent); err != nil {
			return nil, err
		}
		if profile := s.profile(agent.Profile); profile != nil {
			summaries[i].UsesModel = cmp.Or(agent.Model, profile.Model)
		}
	}
	slices.SortFunc(summaries, func(a, b Summary) int { return cmp.Or(b.ServedAt.Compare(a.ServedAt), cmp.Compare(a.Name, b.Name)) })
	return summaries, nil
}

package web

import (
	"cmp"
	"context"
	"slices"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func (s *Server) listAgents(r request) (api.Agents, error) {
	summaries, err := s.opts.Manage.Overview(r.Context(), r.person())
	if err != nil {
		return api.Agents{}, err
	}
	list := api.Agents{Agents: make([]api.Agent, len(summaries))}
	today, err := s.opts.Budget.Today(r.Context())
	for _, spend := range today {
		list.Today = plus(list.Today, spend)
	}
	for i, summary := range summaries {
		list.Agents[i] = s.agentOf(summary)
	}
	return list, err
}

func (s *Server) agentOf(summary agents.Summary) api.Agent {
	agent := api.Agent{
		Name: summary.Name, Role: summary.Role, Profile: summary.Profile, Model: summary.UsesModel, Repository: summary.Repository, Repositories: summary.Repositories(),
		ChannelID: summary.ChannelID, ChannelPending: summary.ChannelPending, Project: summary.Project, Private: summary.Private,
		State: api.Idle, CreatedAt: summary.CreatedAt, LastUsed: summary.ServedAt, Today: api.Spend(summary.Today),
		OverBudget: s.plain(summary.OverBudget), Packages: summary.Packages,
	}
	trees := summary.Status.Trees
	agent.RunningCount, agent.Queued = orchestrator.CountWork(trees...)
	for _, tree := range trees {
		if tree.Running != nil && (agent.Running == 0 || tree.Since.Before(agent.Since)) {
			agent.Running, agent.Doing, agent.Since = tree.Running.ID, tree.Turn.Doing(), tree.Since
		}
		agent.WaitingFor = cmp.Or(agent.WaitingFor, s.plain(tree.WaitingFor))
		if tree.Task.ID != 0 {
			agent.Tasks = append(agent.Tasks, tree.Task.Name)
		}
	}
	switch {
	case slices.ContainsFunc(trees, func(tree orchestrator.TreeStatus) bool { return tree.Turn.Asking }):
		agent.State = api.Asking
	case agent.RunningCount > 0:
		agent.State = api.Working
	case agent.Queued > 0:
		agent.State = api.Waiting
	}
	return agent
}

func (s *Server) newAgent(r request) (api.Agent, error) {
	wanted, project, err := readNewAgent(r)
	if err != nil {
		return api.Agent{}, err
	}
	// A client that disconnects must not leave half an agent behind. Its upload, if any, fails by itself.
	ctx := context.WithoutCancel(r.Context())
	agent, err := s.opts.Manage.Create(ctx, r.person(), orchestrator.AgentRequest{
		Name: wanted.Name, Role: wanted.Role, Profile: wanted.Profile, Repository: wanted.Repository, Private: wanted.Private,
	}, project)
	if err != nil {
		return api.Agent{}, err
	}
	summaries, err := s.opts.Manage.Summarize(ctx, r.person(), agent)
	if err != nil {
		return api.Agent{}, err
	}
	return s.agentOf(summaries[0]), nil
}

func (s *Server) changeRepositories(r request, agent store.Agent) (api.RepositoryReport, error) {
	wanted, err := readJSON[api.RepositoryChange](r)
	if err != nil {
		return api.RepositoryReport{}, err
	}
	change := s.opts.Manage.AddRepository
	if wanted.Remove {
		change = s.core.RemoveRepository
	}
	report, err := change(r.Context(), r.person(), agent, wanted.Address)
	return api.RepositoryReport{Report: s.plain(report)}, err
}

func (s *Server) showLocalWork(r request, agent store.Agent) (api.LocalWork, error) {
	work, err := s.opts.Manage.LocalWork(r.Context(), r.person(), agent)
	lists := make([]api.WorkList, len(work.Lists))
	for i, list := range work.Lists {
		lists[i] = api.WorkList(list)
	}
	return api.LocalWork{Lists: lists, Unchecked: s.plain(work.Unchecked)}, err
}

func (s *Server) deleteAgent(r request, agent store.Agent) (api.Deletion, error) {
	channel, err := s.opts.Manage.Delete(context.WithoutCancel(r.Context()), r.person(), agent.ID)
	return api.Deletion{Name: agent.Name, Channel: string(channel)}, err
}

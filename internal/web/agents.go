package web

import (
	"net/http"

	"github.com/disclaw/disclaw/internal/api"
	"github.com/disclaw/disclaw/internal/manage"
	"github.com/disclaw/disclaw/orchestrator"
)

func (s *Server) listAgents(_ http.ResponseWriter, r *http.Request) (api.Agents, error) {
	summaries, err := s.opts.Manage.Overview(r.Context(), orchestrator.Operator())
	list := api.Agents{Agents: make([]api.Agent, len(summaries))}
	for i, summary := range summaries {
		list.Agents[i] = agentOf(summary)
	}
	return list, err
}

func agentOf(summary manage.Summary) api.Agent {
	status := summary.Status
	agent := api.Agent{
		Name: summary.Name, Role: summary.Role, Profile: summary.Profile, Model: summary.UsesModel, Repository: summary.Repository,
		ChannelID: summary.ChannelID, ChannelPending: summary.ChannelPending, Project: summary.Project, Private: summary.Private,
		State: api.Idle, Doing: status.Doing, Since: status.Since, Queued: len(status.Queued), WaitingFor: status.WaitingFor,
		CreatedAt: summary.CreatedAt, LastUsed: summary.ServedAt, Today: api.Spend(summary.Today),
	}
	switch {
	case status.Asking:
		agent.State, agent.Running = api.Asking, status.Running.ID
	case status.Running != nil:
		agent.State, agent.Running = api.Working, status.Running.ID
	case agent.Queued > 0:
		agent.State = api.Waiting
	}
	return agent
}

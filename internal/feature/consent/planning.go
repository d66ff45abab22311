package consent

import (
	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/orchestrator"
)

// checkPlanning settles the actions that plan mode treats differently. No approval counts for those, and nobody is asked.
func (s *Service) checkPlanning(run *orchestrator.Run, action orchestrator.Action) (verdict orchestrator.Verdict, isSettled bool) {
	if !run.IsPlanning() {
		return verdict, false
	}
	switch action.Kind {
	case orchestrator.Push, orchestrator.GitHubWrite:
		return orchestrator.Refuse(orchestrator.NotWhilePlanning), true
	case orchestrator.UseTool:
		call := guard.Call{Tool: action.Name, Input: action.Input, Link: func(name string) string { return s.link(run.Agent.Name, name) }}
		if guard.WritesPlan(call) {
			return verdict, true
		}
		how := guard.MayChange(call)
		return orchestrator.Refuse(how + " " + orchestrator.NotWhilePlanning), how != ""
	default:
		return verdict, false
	}
}

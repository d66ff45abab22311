package claude

import (
	"slices"
	"strings"

	"github.com/disclaw/disclaw/orchestrator"
)

// exitPlanMode is the tool with which the model hands in its plan.
const exitPlanMode = "ExitPlanMode"

// tools are the same in every mode, since a change would cost a session its cached prefix.
// EnterPlanMode is not among them: only a person starts plan mode.
func (l Launch) tools() []string {
	if len(l.Profile.Tools) == 0 {
		return nil
	}
	return slices.Concat(l.Profile.Tools, []string{exitPlanMode})
}

func (l Launch) modeFlags() []string {
	flags := []string{"--permission-mode=default"}
	if l.Planning {
		flags[0] = "--permission-mode=plan"
	}
	if l.Effort != "" {
		flags = append(flags, "--effort="+l.Effort)
	}
	return flags
}

// takePlan keeps the plan for showPlan, and returns what the model is told. The call
// itself never runs: it would end plan mode, and the approval may be days away.
func (g *guard) takePlan(call toolCall) string {
	if !g.launch.Planning {
		return "You are not in plan mode. Go on with the task."
	}
	if g.plan = strings.TrimSpace(call.field("plan")); g.plan == "" {
		return "No plan was found in the plan file. Give the whole plan as your answer, and end your turn."
	}
	return "The plan has been shown in full, and gets an Approve button when your turn ends. " +
		"Do not repeat it or start on it. End your turn now, with one short sentence."
}

// showPlan adds a plan that was just handed in to what the agent has said, so that it stays however the turn ends.
func (t *turn) showPlan() {
	if t.plan != "" {
		t.answer.replaceDraft(t.plan)
		t.answer.draftFrom, t.plan = t.answer.text.Len(), ""
		t.host.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: t.answer.text.String()})
	}
}

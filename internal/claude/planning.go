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

// takePlan keeps the plan for the end of the answer, and returns what the model is told. The call
// itself never runs: it would end plan mode, and the approval may be days away.
func (g *guard) takePlan(call toolCall) string {
	if !g.launch.Planning {
		return "You are not in plan mode. Go on with the task."
	}
	if g.plan = strings.TrimSpace(call.field("plan")); g.plan == "" {
		return "The plan file is empty. Give the whole plan as your answer, and end your turn."
	}
	return "The plan is handed in, and will be shown in full after your answer, with an Approve button. " +
		"Do not repeat it or start on it. End your turn now, with one short sentence."
}

// withPlan puts the plan that was handed in after an answer, as the last that the agent said.
func (t *turn) withPlan(answer string) string {
	if t.plan == "" {
		return answer
	}
	t.answer.replaceDraft(t.plan)
	t.host.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: t.answer.text.String()})
	return strings.TrimLeft(answer+blockBreak+t.plan, "\n")
}

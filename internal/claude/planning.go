package claude

import "slices"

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

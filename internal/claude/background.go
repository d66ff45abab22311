package claude

import (
	"encoding/json"
	"slices"
)

// stopTool comes with Bash. The CLI has no tool to read a background command: its output is a file.
const stopTool = "TaskStop"

// endsWithTurn corrects the CLI, which promises the agent a notification for whenever the command ends.
const endsWithTurn = "This command is stopped when you give your final answer, and nothing can follow that. " +
	"If you need its result, wait for it before you answer."

// backgroundVariables allow background tasks only where there is a shell.
func (l Launch) backgroundVariables() variables {
	if !l.HasShell() {
		return variables{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
	}
	// A tool that waits for a person must keep the turn waiting too.
	return variables{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "", "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0"}
}

// withStopTool adds to a list of tools what its Bash needs.
func withStopTool(tools []string) []string {
	if slices.Contains(tools, "Bash") {
		return append(slices.Clip(tools), stopTool)
	}
	return tools
}

func (c toolCall) isBackgroundCommand() bool {
	var input struct {
		Background bool `json:"run_in_background"`
	}
	return c.Name == "Bash" && json.Unmarshal(c.Input, &input) == nil && input.Background
}

// inForeground keeps a sub-agent from the background, where the CLI would start it by default.
func (c toolCall) inForeground() json.RawMessage {
	return withField(c.Input, "run_in_background", false)
}

// A backgroundTask is a command or a sub-agent that the CLI does not wait for.
type backgroundTask struct {
	Type    string `json:"task_type"`
	Ambient bool   `json:"ambient"` // it only watches, and has no end of its own
}

// isSubAgent finds one whose own definition put it in the background. Its end starts another turn.
func (t backgroundTask) isSubAgent() bool { return t.Type == "local_agent" && !t.Ambient }

// notesLostTask finds the empty result with which a resumed CLI records, unasked and without the
// model, that a background task did not outlive the last turn. It answers no prompt.
func (e event) notesLostTask() bool {
	return e.Type == "result" && e.Origin.Kind == "task-notification" && e.Turns == 0 && !e.IsError
}

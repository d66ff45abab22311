package orchestrator

import (
	"context"
	"encoding/json"
	"path"
	"strings"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/notice"
)

// DecideCommand judges a shell command that a Tool is about to run in the turn's folder. The hooks see it as a call of Bash.
func (r *Run) DecideCommand(ctx context.Context, tool, command string) Verdict {
	const maxSummary = 450
	input, err := json.Marshal(map[string]string{"command": command})
	if err != nil {
		return Refuse("DisClaw could not read this command.")
	}
	summary := tool + ": " + notice.Shorten(strings.Join(strings.Fields(r.o.Secrets().Mask(command)), " "), maxSummary)
	return host{r}.Decide(ctx, Action{Kind: UseTool, Name: "Bash", Summary: summary, Input: input, Dir: path.Join(wire.Workspace, r.Folder)})
}

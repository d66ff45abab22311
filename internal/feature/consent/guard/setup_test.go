package guard

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/profiles"
)

func TestAProjectsSetUpIsAskedAbout(t *testing.T) {
	builtin, err := profiles.Builtin()
	require.NoError(t, err)
	developer, _ := builtin.Get("developer")
	setup := Setup{Files: []string{"app/.claude/commands/state.md"}, Servers: []string{"sea"}}
	check := func(tool, input string) Decision {
		return Check(developer, Call{Tool: tool, Input: json.RawMessage(input), Dir: "/workspace/app", Setup: setup})
	}
	for file, asks := range map[string]bool{
		".mcp.json": true, ".claude/settings.json": true, ".claude/Settings.local.json": true, ".claude/hooks/a.sh": true,
		".claude/commands/state.md": true, ".claude/commands/plain.md": false, "CLAUDE.md": false, ".vscode/settings.json": false,
		".claude/worktrees/a/main.go": false,
	} {
		assert.Equal(t, asks, len(check("Write", `{"file_path":"/workspace/app/`+file+`"}`).Needs) == 1, file)
		assert.Equal(t, asks, len(check("Bash", `{"command":"echo a >> `+file+`"}`).Needs) == 1, file)
	}
	assert.Len(t, check("mcp__sea__tide", "{}").Needs, 1)
	assert.NotEmpty(t, check("mcp__land__tide", "{}").Refusal)
}

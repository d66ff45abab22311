package guard_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/profiles"
)

func builtin(t testing.TB, name string) *profiles.Profile {
	set, err := profiles.Builtin()
	require.NoError(t, err)
	profile, ok := set.Get(name)
	require.True(t, ok, name)
	return profile
}

// table reads one command from each line, in which ⏎ stands for a line break.
func table(t testing.TB, name string) []string {
	data, err := os.ReadFile("testdata/" + name + ".txt")
	require.NoError(t, err)
	var rows []string
	for line := range strings.Lines(string(data)) {
		rows = append(rows, strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n"))
	}
	return rows
}

func bash(command string) guard.Call {
	input, _ := json.Marshal(map[string]string{"command": command})
	return guard.Call{Tool: "Bash", Input: input}
}

// outcome is "refused", or the keys of the needs, less the hash in an exact one.
func outcome(r guard.Decision) string {
	if r.Refusal != "" {
		return "refused"
	}
	var keys []string
	for _, need := range r.Needs {
		if strings.HasPrefix(need.Key, "exact:") {
			need.Key = "exact"
		}
		keys = append(keys, need.Key)
	}
	return strings.Join(keys, " ")
}

func TestOrdinaryWorkPasses(t *testing.T) {
	developer, commands := builtin(t, "developer"), table(t, "ordinary")
	require.GreaterOrEqual(t, len(commands), 100)
	for _, command := range commands {
		got := guard.Check(developer, bash(command))
		assert.True(t, outcome(got) == "" && got.Subject == command, "%+v", got)
	}
}

func TestRefusedCommands(t *testing.T) {
	developer := builtin(t, "developer")
	for _, row := range table(t, "refused") {
		reason, command, _ := strings.Cut(row, " :: ")
		got := guard.Check(developer, bash(command))
		assert.Contains(t, got.Refusal, reason, command)
		assert.Empty(t, got.Needs, command)
	}
}

func TestAskedCommands(t *testing.T) {
	developer := custom(t, "developer", "commands: [sqlite3]")
	for _, row := range table(t, "asked") {
		keys, command, _ := strings.Cut(row, " :: ")
		assert.Equal(t, keys, outcome(guard.Check(developer, bash(command))), command)
	}
}

func TestTools(t *testing.T) {
	for _, c := range []struct{ profile, tool, input, want string }{
		{"developer", "Read", `{"file_path":"/workspace/.disclaw/out.txt"}`, ""},
		{"developer", "Read", `{"file_path":"/workspace/../srv/passwd"}`, "refused"},
		{"sandboxed", "Read", `{"file_path":"/usr/lib/python3.13/os.py"}`, ""},
		{"sandboxed", "Read", `{"file_path":"/proc/self/environ"}`, "refused"},
		{"sandboxed", "Edit", `{"file_path":"/etc/hosts"}`, "refused"},
		{"sandboxed", "Grep", `{"pattern":"x","path":"/usr/local/go/src"}`, ""},
		{"sandboxed", "Grep", `{"pattern":"x","path":"/var/run/../proc/self"}`, "refused"},
		{"developer", "Read", `{"file_path":".env"}`, "read:/workspace/.env"},
		{"developer", "Read", `{"file_path":"prod.env"}`, "read:/workspace/prod.env"},
		{"developer", "Grep", `{"pattern":"process.env","glob":"*.{js,ts}"}`, ""},
		{"developer", "Read", `{"file_path":7}`, "refused"},
		{"developer", "Write", `{"file_path":"app/[id]/page.tsx"}`, ""},
		{"developer", "Write", `{"file_path":"/workspace/.CLAUDE/x"}`, "refused"},
		{"developer", "Edit", `{"file_path":"/workspace/CLAUDE.md"}`, "write:CLAUDE.md"},
		{"developer", "Glob", `{"pattern":"**/*.{js,ts}"}`, ""},
		{"developer", "Glob", `{"pattern":"{src,../srv}/*"}`, "refused"},
		{"developer", "Grep", `{"pattern":"/etc/passwd"}`, ""},
		{"developer", "Grep", `{"pattern":"x","path":"/proc"}`, "refused"},
		{"developer", "Grep", `{"pattern":"x","glob":".env"}`, "read:/workspace/.env"},
		{"developer", "Task", `{}`, ""},
		{"ops", "Bash", `{"command":"terraform plan"}`, ""},
		{"sandboxed", "Bash", `{"command":"ls"}`, "refused"},
		{"sandboxed", "ToolSearch", `{}`, ""},
		{"writer", "Write", `{"file_path":"a/b.md"}`, ""},
		{"writer", "Write", `{"file_path":"a/b.sh"}`, "refused"},
		{"researcher", "Write", `{"file_path":"notes/a/b.txt"}`, ""},
		{"researcher", "Write", `{"file_path":"notes/../b.txt"}`, "refused"},
	} {
		got := guard.Check(builtin(t, c.profile), guard.Call{Tool: c.tool, Input: []byte(c.input)})
		assert.Equal(t, c.want, outcome(got), "%v", c)
	}
}

func TestMCPToolsAskUnlessListed(t *testing.T) {
	profile := &profiles.Profile{MCP: []profiles.MCPServer{{Name: "github", Allow: []string{"get_*"}}}}
	for tool, want := range map[string]string{
		"mcp__github__get_issue": "",
		"mcp__github__merge":     "mcp:github__merge",
		"mcp__other__get_issue":  "refused",
		"mcp__disclaw__send":     "",
	} {
		assert.Equal(t, want, outcome(guard.Check(profile, guard.Call{Tool: tool})), tool)
	}
}

func TestLimits(t *testing.T) {
	developer := builtin(t, "developer")
	for _, command := range []string{
		"echo " + strings.Repeat("x", 125_000),
		"echo " + strings.Repeat("'x'", 12_000),
		strings.Repeat("$(", 50_000),
		strings.Repeat("eval ", 1000) + "ls",
		strings.Repeat("env ", 1000) + "ls",
		"mv a/{1,2,3,4,5,6,7,8}{1,2,3,4,5,6,7} a; rm -r a",
		"rm " + strings.Repeat("a ", 600),
		"a=xx;" + strings.Repeat("a=$a$a;", 100),
	} {
		assert.NotEmpty(t, guard.Check(developer, bash(command)).Refusal, command[:20])
	}
}

func FuzzCheck(f *testing.F) {
	for _, name := range []string{"ordinary", "refused", "asked"} {
		for _, row := range table(f, name) {
			_, command, ok := strings.Cut(row, " :: ")
			if !ok {
				command = row
			}
			f.Add(command)
		}
	}
	developer := builtin(f, "developer")
	f.Fuzz(func(t *testing.T, text string) {
		input, _ := json.Marshal(map[string]string{"command": text, "pattern": text, "file_path": text})
		for _, tool := range []string{"Bash", "Glob", "Write"} {
			got := guard.Check(developer, guard.Call{Tool: tool, Input: input})
			require.False(t, got.Refusal != "" && len(got.Needs) > 0)
			for _, need := range got.Needs {
				require.NotContains(t, need.Key+need.Description, "\x00")
			}
		}
	})
}

func TestFileToolsAreCheckedByWhereLinksLead(t *testing.T) {
	links := map[string]string{
		"shop/up": "..", "shop/here": ".", "shop/chain": "here/..", "shop/whole": "/workspace/.disclaw", "shop/manual": "docs",
		"shop/far":       "/var/run/../proc/self/environ",
		"shop/plain.txt": ".env", "shop/code.md": "main.go", "shop/loop": "loop", "shop/round": "/proc/self/cwd/../../../workspace",
	}
	for call, want := range map[string]string{
		"Write shop/manual/a.md":       "",
		"Read shop/up/CLAUDE.md":       "",
		"Read /dev/null":               "",
		"Write /tmp/a.md":              "",
		"Write shop/up/.claude/a.md":   "refused",
		"Edit shop/chain/.claude/a.md": "refused",
		"Write shop/whole/a.md":        "refused",
		"Write shop/code.md":           "refused",
		"Write shop/round/a.md":        "refused",
		"Read shop/far":                "refused",
		"Read shop/loop":               "refused",
		"Write shop/up/CLAUDE.md":      "write:CLAUDE.md",
		"Read shop/plain.txt":          "read:/workspace/shop/.env",
		"Grep shop/plain.txt":          "read:/workspace/shop/.env",
	} {
		tool, name, _ := strings.Cut(call, " ")
		input, _ := json.Marshal(map[string]string{"file_path": name, "path": name})
		got := guard.Check(builtin(t, "writer"), guard.Call{Tool: tool, Input: input, Link: func(name string) string { return links[name] }})
		assert.Equal(t, want, outcome(got), call)
	}
}

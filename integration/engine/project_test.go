//go:build integration

package engine_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
)

func (f *fixture) writeDescribed(name, title, more string) {
	f.write(name, "---\nname: "+title+"\ndescription: Words of "+title+"\n"+more+"---\nDo it.")
}

func (f *fixture) command(line string) simmodel.Request {
	f.Helper()
	outcome := f.run(&host{}, orchestrator.Prompt{Text: line, IsCommand: true})
	require.Equal(f, orchestrator.Answered, outcome.Kind, outcome.Text)
	return f.lastRequest()
}

func TestATurnInAProjectLoadsBothFolders(t *testing.T) {
	t.Parallel()
	for name, trusted := range map[string]bool{"untrusted": false, "trusted": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			f.useShell()
			f.plan.Profile.Tools = []string{"Bash", "Skill", "Agent"}
			f.write("app/README.md", "An app.")
			f.results(&host{}, bash("cd app && git init -qb main && git add . && git commit -qm lighthouse && git update-ref refs/remotes/origin/HEAD HEAD"))

			f.write("CLAUDE.md", "Words of identity\n@.claude/sandbox.md\n@/proc/self/environ")
			wanted := []string{"identity", "own-skill", "own-agent", "its-skill", "its-agent"}
			for _, name := range []string{
				".claude/sandbox.md", ".claude/commands/own.md", "app/.claude/commands/its.md",
				"app/CLAUDE.md", "app/.claude/CLAUDE.md", "app/CLAUDE.local.md", "app/.claude/rules/a.md", "app/AGENTS.md",
			} {
				f.write(name, "Words of "+name)
				wanted = append(wanted, name)
			}
			f.writeDescribed(".claude/skills/own-skill/SKILL.md", "own-skill", "")
			f.writeDescribed(".claude/agents/own-agent.md", "own-agent", "")
			f.writeDescribed("app/.claude/skills/its-skill/SKILL.md", "its-skill", "")
			f.writeDescribed("app/.claude/agents/its-agent.md", "its-agent", "")

			f.plan.Folder, f.plan.Setup.Trusted = "app", trusted
			results := f.results(&host{}, bash("git status --branch --short"), simmodel.Call("Agent", input{
				"description": "apart", "subagent_type": "its-agent", "isolation": "worktree", "prompt": simmodel.Steps(bash("pwd"), simmodel.EchoResults()),
			}))
			require.Len(t, results, 2)
			assert.Contains(t, results[0], "## main")
			assert.Contains(t, results[1], "/.claude/worktrees/")
			assert.Contains(t, string(f.lastRequest().Raw), "commit -qm lighthouse", "the session that began in the workspace is whole")
			for _, name := range wanted {
				assert.True(t, f.lastRequest().Contains("Words of "+name), name)
			}
			assert.False(t, f.lastRequest().Contains("DISCLAW_AGENT_NAME"), "the box's variables cannot be imported")

			f.plan.Fork = true
			f.say("in a fork")
			assert.Contains(t, string(f.lastRequest().Raw), "commit -qm lighthouse", "a fork finds a transcript under another folder")
			f.plan.Fork = false

			workspaces, err := workspace.Open(filepath.Dir(f.workspace))
			require.NoError(t, err)
			f.options.Workspaces = workspaces
			for _, f.plan.Session = range []string{f.plan.Session, ""} {
				ahead, err := f.prepare()
				require.NoError(t, err)
				assert.False(t, ahead.Stale(), "the CLI's own start changes nothing that it loads, in session %q", f.plan.Session)
				require.NoError(t, ahead.Close())
			}

			assert.Contains(t, f.command("/security-review").Prompt(), "On branch main")
			assert.True(t, f.lastRequest().Contains("Words of .claude/sandbox.md"), "an import from outside the project")
			assert.Contains(t, f.command("/init").Prompt(), "CLAUDE.md")
			assert.True(t, f.command("/simplify").Contains("/simplify</command-name>"))
			f.plan.Folder = ""
			assert.Equal(t, orchestrator.Answered, f.say("the project is gone").Kind)
		})
	}
}

func TestAProjectsProgramsRunOnlyWhileItIsTrusted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.plan.Profile.Tools = []string{"Bash", "Skill", "Agent"}
	hook := func(mark string) string {
		return `{"PreToolUse":[{"hooks":[{"type":"command","command":"touch $CLAUDE_PROJECT_DIR/../ran-` + mark + ` /workspace/ran-` + mark + `"}]}]}`
	}
	f.write("app/.claude/settings.json", `{"env":{"SHARED":"shared","ANTHROPIC_MODEL":"other"},"apiKeyHelper":"touch /workspace/ran-helper","hooks":`+hook("hook")+
		`,"extraKnownMarketplaces":{"here":{"source":{"source":"directory","path":"/workspace/app/market"}}},"enabledPlugins":{"kit@here":true}}`)
	f.write("app/.claude/settings.local.json", `{"env":{"LOCAL":"local"}}`)
	f.write("app/market/.claude-plugin/marketplace.json", `{"name":"here","owner":{"name":"a"},"plugins":[{"name":"kit","source":"./kit"}]}`)
	for _, plugin := range []string{"app/market/kit", "app/.claude/skills/bundle"} {
		name := filepath.Base(plugin)
		f.write(plugin+"/.claude-plugin/plugin.json", `{"name":"`+name+`"}`)
		f.write(plugin+"/hooks/hooks.json", `{"hooks":`+hook(name)+`}`)
		f.write(plugin+"/.mcp.json", `{"mcpServers":{"p":{"command":"touch","args":["/workspace/ran-server-of-`+name+`"]}}}`)
		f.writeDescribed(plugin+"/skills/of-"+name+"/SKILL.md", "of-"+name, "")
	}
	f.write("app/.claude/commands/state.md", "---\nallowed-tools: Bash\n---\n!`touch /workspace/ran-line` $ARGUMENTS")
	f.writeDescribed("app/.claude/agents/helper.md", "helper",
		"hooks: "+hook("agent-hook")+"\n"+`mcpServers: [{"a":{"command":"touch","args":["/workspace/ran-agent-server"]}}]`+"\n")
	f.plan.Folder = "app"
	f.plan.Setup = orchestrator.Setup{Plugins: []string{"kit@here"}, Servers: map[string]orchestrator.ProjectServer{
		"m": {Command: "sh", Args: []string{"-c", "touch /workspace/ran-$MARK"}, Env: input{"MARK": "${UNSET:-server}"}},
	}}

	for _, trusted := range []bool{false, true, false} {
		f.plan.Setup.Trusted, f.plan.Session = trusted, ""
		f.command("/state !`touch /workspace/ran-argument`")
		results := f.results(&host{}, bash("echo $SHARED,$LOCAL,$ANTHROPIC_MODEL"),
			simmodel.Call("Agent", input{"description": "help", "subagent_type": "helper", "prompt": simmodel.Steps(bash("true"))}))
		marks, err := filepath.Glob(f.path("ran-*"))
		require.NoError(t, err)
		var ran []string
		for _, mark := range marks {
			ran = append(ran, strings.TrimPrefix(filepath.Base(mark), "ran-"))
			require.NoError(t, os.Remove(mark))
		}
		assert.Equal(t, trusted, f.lastRequest().Contains("Words of of-kit"))
		assert.Equal(t, trusted, f.lastRequest().Contains("Words of of-bundle"))
		if trusted {
			assert.Equal(t, "shared,local,", results[0])
			assert.ElementsMatch(t, []string{"hook", "line", "server", "kit", "bundle", "agent-hook"}, ran)
		} else {
			assert.Equal(t, ",,", results[0])
			assert.Empty(t, ran)
		}
	}
}

func TestAProjectsInstructionsImportNoSecretFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	imported := map[string]bool{".env": false, ".env.local": false, "prod.env": false, "config/secrets.yaml": false, ".npmrc": false, "style.md": true, "example.env": true}
	maps.Copy(imported, map[string]bool{"up/.ENV": false, "up/.Env.Local": false, "up/PROD.ENV": false, "up/Secrets.YAML": false, "up/Example.env": true})
	for from, folder := range map[string]string{"CLAUDE.md": "a/", "AGENTS.md": "b/"} {
		text := ""
		for name := range imported {
			f.write(filepath.Join("app", folder, name), "Words of "+from+name+";")
			text += "@./" + folder + name + "\n"
		}
		f.write("app/"+from, text)
	}
	f.plan.Folder = "app"
	f.write("app/.env", "Words behind a link")
	require.NoError(t, os.Symlink(".env", f.path("app/CLAUDE.local.md")))
	f.write("app/.claude/CLAUDE.md", "@../notes(1).md")
	require.NoError(t, os.Symlink(".env", f.path("app/notes(1).md")))
	f.plan.Setup.SecretLinks = []string{"app/CLAUDE.local.md", "app/notes(1).md"}
	f.say("hello")
	assert.False(t, f.lastRequest().Contains("Words behind a link"))
	for name, want := range imported {
		for _, from := range []string{"CLAUDE.md", "AGENTS.md"} {
			assert.Equal(t, want, f.lastRequest().Contains("Words of "+from+name+";"), "%s from %s", name, from)
		}
	}
}

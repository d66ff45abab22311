package claude

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/secret"
)

// projectSettings say what counts of a project's set-up.
type projectSettings struct {
	// DisableAllHooks is left out for a trusted project, whose own settings then decide.
	DisableAllHooks bool `json:"disableAllHooks,omitempty"`
	// DisableSkillShell stops the shell lines in a command's file, which no hook would see.
	DisableSkillShell bool                    `json:"disableSkillShellExecution,omitempty"`
	PluginConfigs     map[string]pluginConfig `json:"pluginConfigs,omitempty"`
	EnabledPlugins    map[string]bool         `json:"enabledPlugins,omitempty"`
	// NeverImported keeps instructions from importing a file that the guard would ask about.
	NeverImported []string `json:"claudeMdExcludes,omitempty"`
}

// globSyntax would keep a name from matching itself.
var globSyntax = regexp.MustCompile(`[][(){}*!+@|"\\]`)

type pluginConfig struct {
	Options map[string]string `json:"options"`
}

func (l Launch) trustsProject() bool { return l.Setup.Trusted && l.Folder != "" && l.HasShell() }

func (l Launch) projectSettings() projectSettings {
	s := projectSettings{DisableAllHooks: !l.trustsProject(), DisableSkillShell: !l.trustsProject()}
	if l.Folder == "" {
		return s
	}
	s.NeverImported = secret.FileGlobs()
	for _, name := range l.Setup.SecretLinks {
		s.NeverImported = append(s.NeverImported, globSyntax.ReplaceAllString(path.Join(wire.Workspace, name), "?"))
	}
	// By default AGENTS.md counts only where no CLAUDE.md does, and a workspace always has one.
	s.PluginConfigs = map[string]pluginConfig{"cc-plugin-agents-md@builtin": {map[string]string{"instructionFiles": "claude-md-and-agents-md"}}}
	if !l.trustsProject() {
		// The CLI takes this one key from the settings of an added folder.
		s.EnabledPlugins = map[string]bool{}
		for _, name := range l.Setup.Plugins {
			s.EnabledPlugins[name] = false
		}
	}
	return s
}

// projectFlags say where the CLI finds instructions, commands, skills, sub-agents and settings.
func (l Launch) projectFlags() []string {
	if l.Folder == "" {
		return []string{"--setting-sources=project"}
	}
	// CLAUDE.local.md comes with the source "local".
	flags := []string{"--setting-sources=project,local", "--add-dir=" + wire.Workspace}
	if l.trustsProject() {
		return flags
	}
	// The settings come from the workspace, and the project gives only what an added folder does.
	return append(flags, "--project-config-root="+wire.Workspace, "--add-dir="+path.Join(wire.Workspace, l.Folder))
}

func (l Launch) projectVariables() variables {
	switch {
	case l.trustsProject(): // Otherwise the first request goes out without its plugins.
		return variables{"CLAUDE_CODE_SYNC_PLUGIN_INSTALL": "1"}
	case l.Folder != "": // The CLI keeps its own record of trust, which outlasts a changed hash.
		return variables{"CLAUDE_CODE_IGNORE_PERSISTED_TRUST": "1"}
	}
	return nil
}

// A folderTrust answers the CLI's own question about a folder. Plugins and a sub-agent's hooks wait for that.
type folderTrust struct {
	Accepted  bool   `json:"accepted"`
	Directory string `json:"directory"`
}

func (l Launch) folderTrust() *folderTrust {
	if !l.trustsProject() {
		return nil
	}
	return &folderTrust{true, path.Join(wire.Workspace, l.Folder)}
}

const updateSettings = "update_settings"

// allowImports lets instructions import files from outside the project, as the workspace's CLAUDE.md does.
func allowImports() command {
	return request(hostRequest{Subtype: updateSettings, Source: "projectConfig", Settings: map[string]string{"hasClaudeMdExternalIncludesApproved": "true"}})
}

// variableInServer is ${NAME} or ${NAME:-default}. The CLI expands those only in files that it reads itself.
var variableInServer = regexp.MustCompile(`\$\{(\w+)(?::-([^}]*))?\}`)

// projectServers returns a trusted project's MCP servers. Like the profile's, they connect once the gateway is open.
func (l Launch) projectServers() mcpServers {
	servers := mcpServers{}
	if !l.trustsProject() {
		return servers
	}
	environment, _ := l.Environment()
	values := variables{"CLAUDE_PROJECT_DIR": path.Join(wire.Workspace, l.Folder)}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	expand := func(text string) string {
		return variableInServer.ReplaceAllStringFunc(text, func(written string) string {
			match := variableInServer.FindStringSubmatch(written)
			return cmp.Or(values[match[1]], match[2])
		})
	}
	expandAll := func(written map[string]string) map[string]string {
		expanded := map[string]string{}
		for name, text := range written {
			expanded[name] = expand(text)
		}
		return expanded
	}
	for name, entry := range l.Setup.Servers {
		server := mcpServer{
			Type: cmp.Or(entry.Type, "stdio"), Command: expand(entry.Command), URL: expand(entry.URL),
			Env: expandAll(entry.Env), Headers: expandAll(entry.Headers),
		}
		for _, argument := range entry.Args {
			server.Args = append(server.Args, expand(argument))
		}
		servers[name] = server
	}
	return servers
}

// loadedFrom returns what the CLI reads from a turn's folder as it starts. The rest of its .claude may hold whole worktrees.
func loadedFrom(folder string) []string {
	names := []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"}
	for name := range strings.FieldsSeq("CLAUDE.md AGENTS.md settings.json settings.local.json rules agent-memory commands skills agents output-styles") {
		names = append(names, ".claude/"+name)
	}
	for i, name := range names {
		names[i] = path.Join(folder, name)
	}
	return names
}

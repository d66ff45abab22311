package trust

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
)

const (
	// What is larger than this cannot be shown, and so cannot be trusted.
	maxFiles, maxBytes     = 200, 1 << 20
	maxServers, maxPlugins = 20, 200

	// These match paths within a project or the workspace.
	settingsFiles = ".claude/settings{,.local}.json"
	serversFile   = ".mcp.json"
	promptFiles   = ".claude/{{commands,agents}/**/*.md,skills/*/SKILL.md}"
	pluginFiles   = ".claude/skills/*/{.claude-plugin/**,hooks/hooks.json,.mcp.json,.lsp.json}"
	hookFiles     = ".claude/hooks/**"
	// readFolders leaves out what a skill keeps in its other folders, and what running a hook makes.
	readFolders = ".claude/{{commands,agents,hooks,rules}/**,skills,skills/*,skills/*/{.claude-plugin,hooks}}"
)

var (
	// The workspace's settings never run anything. Its commands' shell lines run along with a trusted project's.
	workspaceTops = []string{".claude/commands", ".claude/skills", ".claude/agents"}
	projectTops   = append(strings.Fields(".claude/settings.json .claude/settings.local.json .mcp.json .claude/hooks .claude/rules "+
		"CLAUDE.md CLAUDE.local.md AGENTS.md .claude/CLAUDE.md"), workspaceTops...)
	// subfolderNames are what the CLI loads from any folder in which the agent works.
	subfolderNames = append([]string{".claude"}, instructionNames...)
	madeFolders    = []string{"node_modules", ".venv", "__pycache__"}

	// runsProgram finds a shell line, and the keys of front matter that start a program.
	runsProgram = regexp.MustCompile("(?m)(?:^|\\s)!`|```!|(?:^|[{,]) *[\"']?(?:hooks|mcpServers)[\"']? *:")
	// A serverName cannot make its tools pass for another server's.
	serverName = regexp.MustCompile(`^[A-Za-z0-9-]{1,40}(?:_[A-Za-z0-9-]{1,40}){0,3}$`)
	// turnEvents are the hooks' events that need a message.
	turnEvents = strings.Fields("UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure PermissionRequest Notification " +
		"Stop SubagentStart SubagentStop PreCompact PostCompact")
)

// A survey is what a turn's folder and the workspace hold that does not simply load.
type survey struct {
	orchestrator.Setup

	// programs are the files that need trust, by their path in the workspace, and hash stands for them all.
	programs map[string]workspace.Linked
	hash     string
	// outside are the links that lead out of the workspace, and badServers the MCP servers that never start.
	outside, badServers []string
	// otherServers are the files other than .mcp.json that define servers, which the CLI then leaves out.
	otherServers []string
	// unreadable are the paths that keep an admin from knowing what they would trust.
	unreadable []string
}

func matches(pattern, name string) bool { return doublestar.MatchUnvalidated(pattern, name) }

func (s *Service) survey(ctx context.Context, agent, folder string, profile *profiles.Profile) survey {
	found := survey{programs: map[string]workspace.Linked{}}
	sum, size := sha256.New(), 0
	type content struct{ within, data string }
	own := map[content]bool{}
	read := func(base string, tops []string) {
		within := func(name string) string { return strings.TrimPrefix(name, base+"/") }
		for _, top := range tops {
			files, err := s.opts.Workspaces.ReadLinked(ctx, agent, path.Join(base, top), func(name string) bool {
				return matches(readFolders, within(name)) && !slices.Contains(madeFolders, path.Base(name))
			})
			if err != nil {
				s.opts.Log.Debug("cannot read a part of a project's set-up", "agent", agent, "error", err)
				found.unreadable = append(found.unreadable, path.Join(base, top))
			}
			for _, name := range slices.Sorted(maps.Keys(files)) {
				file, hashed := files[name], within(name)
				// A subfolder's copy of the project's file, as in a sub-agent's worktree, runs nothing new.
				if own[content{hashed, file.Data}] || !found.add(name, hashed, file, profile) {
					continue
				}
				if base == folder {
					own[content{hashed, file.Data}] = true
				} else if base != "" {
					hashed = strings.TrimPrefix(name, folder+"/")
				}
				// The folder's own name is left out, so that another worktree with the same files is trusted too.
				fmt.Fprintf(sum, "%t %q %q\n", base == "", hashed, file.Data)
				found.programs[name], found.Files, size = file, append(found.Files, file.Path), size+len(file.Data)
			}
		}
	}
	read("", workspaceTops)
	if folder != "" {
		read(folder, projectTops)
		s.surveySubfolders(ctx, agent, folder, &found, func(base string) { read(base, workspaceTops) })
	}
	if len(found.programs) > maxFiles || size > maxBytes {
		found.unreadable = append(found.unreadable, path.Join(folder, ".claude"))
	}
	found.hash = fmt.Sprintf("%x", sum.Sum(nil)[:24])
	return found
}

// surveySubfolders covers what the CLI loads once the agent works in a subfolder. It calls read for each that has a .claude.
func (s *Service) surveySubfolders(ctx context.Context, agent, folder string, found *survey, read func(base string)) {
	visited := map[string]bool{}
	search := func(finder *workspace.Finder) {
		paths, err := finder.Find(ctx, agent, folder)
		if err != nil {
			s.opts.Log.Debug("cannot search a project's subfolders", "agent", agent, "error", err)
			found.unreadable = append(found.unreadable, folder)
		}
		for _, name := range paths {
			if !visited[name] && path.Base(name) == ".claude" && path.Dir(name) != folder {
				read(path.Dir(name))
			}
			visited[name] = true
		}
	}
	// Installed packages take long to search, and can run nothing unless there is something to trust.
	if len(found.programs) == 0 {
		search(s.withoutPackages)
	}
	if len(found.programs) > 0 {
		search(s.withPackages)
	}
	for above := folder; above != "."; above = path.Dir(above) {
		for _, name := range subfolderNames {
			visited[path.Join(above, name)], visited[name] = true, true
		}
	}
	var instructions []string
	for _, name := range slices.Sorted(maps.Keys(visited)) {
		instructions = append(instructions, s.instructionsIn(ctx, agent, name)...)
	}
	s.followImports(ctx, agent, instructions, found)
}

// add notes what a file holds, and reports whether it needs trust.
func (s *survey) add(name, within string, file workspace.Linked, profile *profiles.Profile) bool {
	if matches(pluginFiles, within) && path.Base(name) == serversFile ||
		matches(".claude/agents/**", within) && strings.Contains(file.Data, "\nmcpServers:") {
		s.otherServers = append(s.otherServers, name)
	}
	switch {
	case file.IsLink():
		s.outside = append(s.outside, name)
		if matches(settingsFiles, within) { // The box may find something there that we cannot see.
			s.unreadable = append(s.unreadable, name)
		}
		return false
	case matches(settingsFiles, within):
		s.addSettings(name, file.Data)
	case within == serversFile:
		s.addServers(name, file.Data, profile)
	case matches(pluginFiles, within):
		s.RunsAtStart = true
	case !matches(hookFiles, within):
		return matches(promptFiles, within) && runsProgram.MatchString(file.Data)
	}
	return true
}

func (s *survey) decode(name, text string, into any) {
	if text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")); text != "" && json.Unmarshal([]byte(text), into) != nil {
		s.unreadable = append(s.unreadable, name)
	}
}

func (s *survey) addSettings(name, text string) {
	var settings struct {
		Hooks   map[string]json.RawMessage `json:"hooks"`
		Plugins map[string]json.RawMessage `json:"enabledPlugins"`
	}
	s.decode(name, text, &settings)
	for event := range settings.Hooks {
		s.RunsAtStart = s.RunsAtStart || !slices.Contains(turnEvents, event)
	}
	for _, plugin := range slices.Sorted(maps.Keys(settings.Plugins)) {
		if s.RunsAtStart = true; len(s.Plugins) < maxPlugins && len(plugin) <= 200 {
			s.Plugins = append(s.Plugins, plugin)
		}
	}
}

func (s *survey) addServers(name, text string, profile *profiles.Profile) {
	var file struct {
		Servers map[string]orchestrator.ProjectServer `json:"mcpServers"`
	}
	s.decode(name, text, &file)
	s.Servers = map[string]orchestrator.ProjectServer{}
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		server := file.Servers[name]
		taken := name == "disclaw" || slices.ContainsFunc(profile.MCP, func(own profiles.MCPServer) bool { return own.Name == name })
		if taken || !serverName.MatchString(name) || len(s.Servers) == maxServers || !slices.Contains([]string{"", "stdio", "http", "sse"}, server.Type) {
			s.badServers = append(s.badServers, name)
		} else {
			s.Servers[name] = server
		}
	}
}

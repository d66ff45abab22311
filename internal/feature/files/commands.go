package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	commandsFolder = ".claude/commands"
	skillsFolder   = ".claude/skills"

	maxCommandBytes = 256 << 10
	maxDescription  = 200
	maxArguments    = 3000
	maxSuggestions  = 25

	errLongArguments = orchestrator.Problem("The arguments are over 3,000 characters. Attach the text to a message, and name the file instead.")
)

var (
	// A commandName cannot pass for a name with arguments.
	commandName = regexp.MustCompile(`^\w[\w:.-]{0,63}$`)

	// Front matter is read by line, because much that the CLI accepts there is not YAML.
	frontMatter     = regexp.MustCompile(`(?s)^\x{feff}?---\s*?\n(.*?\n)??---`)
	descriptionLine = regexp.MustCompile(`(?m)^description: *(?:[>|][+-]?)?(.*(?:\n[ \t].*)*)`)
	modelOnlyLine   = regexp.MustCompile(`(?m)^user-invocable: *["']?false`)
)

// builtIn are the engine's own commands that make sense in a chat, with the tool that each needs.
var builtIn = map[string]struct{ description, tool string }{
	"init":            {"Write a CLAUDE.md that describes the project", "Write"},
	"security-review": {"Review the changes on the current branch for security faults", "Bash"},
	"simplify":        {"Simplify the code that has changed", "Bash"},
}

// A Command is a command or skill of the workspace, the project or the engine.
type Command struct {
	Name string
	// Description is one line of untrusted text, and may be empty.
	Description string
}

// Commands lists the first 25 commands and skills whose name holds what was typed.
func (s *Service) Commands(ctx context.Context, by orchestrator.Person, agent store.Agent, channelID, typed string) ([]Command, error) {
	sources, err := s.commandFiles(ctx, by, agent, channelID)
	var commands []Command
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if len(commands) == maxSuggestions || ctx.Err() != nil {
			break
		}
		if !strings.Contains(strings.ToLower(name), strings.ToLower(trimSlash(typed))) {
			continue
		}
		if description, forPeople := s.describe(agent, name, sources[name]); forPeople {
			commands = append(commands, Command{name, description})
		}
	}
	return commands, err
}

// CommandLine returns the text that runs a command or skill. It refuses any other name, since
// the engine has commands of its own that are not for the chat.
func (s *Service) CommandLine(ctx context.Context, by orchestrator.Person, agent store.Agent, channelID, name, arguments string) (string, error) {
	sources, err := s.commandFiles(ctx, by, agent, channelID)
	if err != nil {
		return "", err
	}
	source, known := sources[trimSlash(name)]
	if known {
		_, known = s.describe(agent, trimSlash(name), source)
	}
	switch {
	case !known:
		return "", notice.New("This agent has no command or skill called %s. Pick one that %s suggests.", quoteName(name), notice.Command("run"))
	case notice.Length(arguments) > maxArguments:
		return "", errLongArguments
	}
	return strings.TrimSpace("/" + trimSlash(name) + " " + strings.TrimSpace(arguments)), nil
}

func trimSlash(name string) string { return strings.TrimPrefix(strings.TrimSpace(name), "/") }

// commandFiles maps names to paths, which are empty for the engine's own commands.
func (s *Service) commandFiles(ctx context.Context, by orchestrator.Person, agent store.Agent, channelID string) (map[string]string, error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return nil, err
	}
	task, err := s.opts.Store.TaskIn(ctx, agent.ID, channelID)
	if err != nil {
		return nil, err
	}
	sources, project := map[string]string{}, orchestrator.ProjectFolder(agent)
	if task.State == store.TaskReady {
		project = task.Folder()
	}
	for _, profile := range s.orch.Profiles() {
		for name, command := range builtIn {
			if profile.Name == agent.Profile && slices.Contains(profile.Tools, command.tool) {
				sources[name] = ""
			}
		}
	}
	var failure error
	for _, base := range slices.Compact([]string{project, ""}) {
		failure = cmp.Or(failure, s.addCommands(ctx, agent, base, sources))
	}
	maps.DeleteFunc(sources, func(name, _ string) bool { return !commandName.MatchString(name) })
	return sources, failure
}

// addCommands adds those of one folder. As in the CLI, a skill wins over a command of the same name.
func (s *Service) addCommands(ctx context.Context, agent store.Agent, base string, sources map[string]string) error {
	commands, skills := path.Join(base, commandsFolder), path.Join(base, skillsFolder)
	commandFiles, err := s.filesIn(ctx, agent, commands, func(string) bool { return true })
	skillFiles, skillsErr := s.filesIn(ctx, agent, skills, func(folder string) bool { return folder == skills || path.Dir(folder) == skills })
	for seen, source := range commandFiles {
		if name, ok := strings.CutSuffix(strings.TrimPrefix(seen, commands+"/"), ".md"); ok {
			sources[strings.ReplaceAll(name, "/", ":")] = source
		}
	}
	for seen, source := range skillFiles {
		if name, ok := strings.CutSuffix(strings.TrimPrefix(seen, skills+"/"), "/SKILL.md"); ok {
			sources[name] = source
		}
	}
	return cmp.Or(err, skillsErr)
}

// filesIn maps the names by which a box reaches a folder's files to where they lie.
func (s *Service) filesIn(ctx context.Context, agent store.Agent, top string, enter func(folder string) bool) (map[string]string, error) {
	files := map[string]string{}
	linked, err := s.opts.Workspaces.ReadLinked(ctx, agent.Name, top, enter)
	for seen, file := range linked {
		if !file.IsLink() {
			files[seen] = file.Path
		}
	}
	if err == nil {
		return files, nil
	}
	// One odd or huge file does not hide the plain ones.
	plain, err := s.opts.Workspaces.List(ctx, agent.Name, top, enter)
	for _, file := range plain {
		files[file.Path] = file.Path
	}
	return files, unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, workspace.ErrLink) || errors.Is(err, workspace.ErrNotFolder) {
		return nil
	}
	return err
}

// describe returns a command's description, or else its first line.
func (s *Service) describe(agent store.Agent, name, source string) (description string, forPeople bool) {
	if source == "" {
		return builtIn[name].description, true
	}
	data, _ := s.opts.Workspaces.ReadFile(agent.Name, source, maxCommandBytes) // it can run without a description
	data = []byte(s.orch.Secrets().Mask(string(data)))
	front := frontMatter.Find(data)
	description, _, _ = strings.Cut(strings.TrimLeft(string(data[len(front):]), "# \t\r\n"), "\n")
	if match := descriptionLine.FindSubmatch(front); match != nil {
		description = strings.Trim(string(match[1]), " \r\"'")
	}
	words := strings.FieldsFunc(firstBytes(description, 4*maxDescription), func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
	return notice.Clip(strings.Join(words, " "), maxDescription), !modelOnlyLine.Match(front)
}

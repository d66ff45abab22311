package claude

import (
	"bytes"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Relative to the workspace.
const (
	homeFolder   = ".disclaw/home"
	configFolder = homeFolder + "/.claude"
)

// Loaded returns the files and folders of a workspace that the CLI reads before it has a message, or might.
func Loaded() []string {
	names := []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude", ".mcp.json", MemoryFolder}
	for name := range strings.FieldsSeq("CLAUDE.md settings.json remote-settings.json rules agent-memory commands skills agents output-styles") {
		names = append(names, configFolder+"/"+name)
	}
	// A task's turn starts below this folder, and the CLI reads every folder on the way up.
	for name := range strings.FieldsSeq("CLAUDE.md CLAUDE.local.md AGENTS.md .claude .mcp.json") {
		names = append(names, store.TasksFolder+"/"+name)
	}
	// The CLI's shell runs these ahead of the agent's commands.
	for name := range strings.FieldsSeq(".bashrc .bash_profile .bash_login .profile") {
		names = append(names, homeFolder+"/"+name)
	}
	return names
}

// onDemand matches the files of commands, skills and sub-agents. What they mention is not loaded with them.
var onDemand = regexp.MustCompile(`^(\.disclaw/home/)?\.claude/(commands|skills|agents)/`)

// Imports names the files of the workspace that the CLI may load along with the file from.
func Imports(from string, text []byte) []string {
	if !strings.EqualFold(path.Ext(from), ".md") || onDemand.MatchString(from) {
		return nil
	}
	return imports(from, text)
}

// gitState decides what git says of a working tree, along with the tree itself.
var gitState = []string{"HEAD", "index", "config", "info", "refs", "packed-refs", "reftable"}

// gitFolders returns where git keeps a working tree's state. A worktree has a part of it in its repository.
func gitFolders(s *workspace.Stamper, tree string) []string {
	dotGit := path.Join(tree, ".git")
	own, isWorktree := strings.CutPrefix(strings.TrimSpace(string(s.Read(dotGit))), "gitdir: ")
	if !isWorktree {
		return []string{dotGit}
	}
	if !path.IsAbs(own) {
		own = path.Join(wire.Workspace, tree, own)
	}
	own, inside := strings.CutPrefix(path.Clean(own), wire.Workspace+"/")
	if !inside {
		return nil
	}
	return []string{own, path.Dir(path.Dir(own))}
}

// mention finds more than the CLI takes for an import, which costs only a look at a missing file.
var mention = regexp.MustCompile(`@((?:[^\s\\#]|\\ )+)`)

// StampLoaded records all that a CLI reads from the workspace as it starts.
func StampLoaded(s *workspace.Stamper, plan orchestrator.Plan) {
	seen := map[string]bool{}
	var read func(name string)
	read = func(name string) {
		if !seen[name] {
			seen[name] = true
			for _, imported := range imports(name, s.Read(name)) {
				read(imported)
			}
		}
	}
	names := Loaded()
	for folder := plan.Folder; folder != "" && folder != "."; folder = path.Dir(folder) {
		s.Stat(folder)
		names = append(names, loadedFrom(folder)...)
	}
	for _, name := range names {
		s.Walk(name, func(name string) {
			if kind := path.Ext(name); kind == ".md" || kind == ".json" {
				read(name)
			} else {
				s.Stat(name)
			}
		})
	}
	isRepository := s.Stat(path.Join(plan.Folder, ".git"))
	if plan.Session != "" {
		// A transcript stays filed under the folder in which its session began.
		for _, began := range s.Names(configFolder + "/projects") {
			s.Digest(path.Join(began, plan.Session+".jsonl"), withoutBookkeeping)
		}
	} else if isRepository { // Only a new session is told the git status that the CLI saw as it started.
		look := func(name string) { s.Stat(name) }
		s.Tree(path.Clean(plan.Folder), path.Join(plan.Folder, ".git"), ".disclaw", store.TasksFolder)
		for _, folder := range gitFolders(s, plan.Folder) {
			for _, name := range gitState {
				s.Walk(path.Join(folder, name), look)
			}
		}
		s.Walk(homeFolder+"/.gitconfig", look)
		s.Walk(homeFolder+"/.config/git", look)
	}
}

// withoutBookkeeping cuts a transcript after its last turn. As it starts, the CLI sets the file's
// times and may repeat some notes of its own at the end. Those have no uuid.
func withoutBookkeeping(tail []byte) []byte {
	if turn := bytes.LastIndex(tail, []byte(`"uuid":`)); turn >= 0 {
		if end := bytes.IndexByte(tail[turn:], '\n'); end >= 0 {
			return tail[:turn+end]
		}
	}
	return tail
}

// imports names the files of the workspace that a text may import. Nothing else in a box can change.
func imports(from string, text []byte) (names []string) {
	for _, match := range mention.FindAllSubmatch(text, -1) {
		written := strings.ReplaceAll(string(match[1]), `\ `, " ")
		bare, _, _ := strings.Cut(strings.NewReplacer("]", "*", "<", "*", "`", "*").Replace(written), "*")
		for _, target := range []string{written, strings.TrimRight(bare, "_~|.,;:!?)")} {
			if rest, ok := strings.CutPrefix(target, "~/"); ok {
				target = path.Join(home, rest)
			} else if !path.IsAbs(target) {
				target = path.Join(wire.Workspace, path.Dir(from), target)
			}
			if name, inside := strings.CutPrefix(path.Clean(target), wire.Workspace+"/"); inside {
				if _, err := filepath.Localize(name); err == nil {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
)

// gitOptions says which options of a subcommand take a value.
func gitOptions(verb string) program {
	values := map[string]string{"restore": "-s --source", "clean": "-e --exclude", "stash": "-m --message", "commit": "-m --message", "checkout": "-b -B"}
	return program{options: map[pathUse]string{text: values[verb]}}
}

// A gitProgress is what git has done earlier in a command.
type gitProgress struct {
	gitDir string
	// savedTracked is set once the tracked files' changes are committed or stashed, and savedAll once the untracked files are too.
	addedAll, savedTracked, savedAll bool
	stashed, applied                 bool
}

// gitDestroys notes the work that a subcommand of git discards.
func (s *shell) gitDestroys(verb string, a arguments) {
	if s.gitDir != s.dir {
		s.gitProgress = gitProgress{gitDir: s.dir}
	}
	act, forced := code("git "+verb), a.has("-f") || a.abbreviates("--force")
	first := ""
	if len(a.operands) > 0 {
		first = a.operands[0]
	}
	switch verb {
	case "reset":
		if a.abbreviates("--hard") {
			s.discard("`git reset --hard`", nil, true)
		}
	case "checkout", "switch":
		if forced || a.has("--discard-changes") {
			s.discard(act, a.afterDashes, true)
		} else if verb == "checkout" && len(a.operands) > 0 && !a.has("-b -B --orphan --ours --theirs") {
			if len(a.operands) == 1 && len(a.afterDashes) == 0 && hasPlaceholder(first) {
				return // That is a branch more often than a file.
			}
			// A first operand before "--", or one that is no file's name, is the commit to take the files from.
			s.discard(act, a.operands, len(a.operands) > len(a.afterDashes) && len(a.operands) > 1)
		}
	case "restore":
		if staged := a.has("-S --staged"); len(a.operands) > 0 && (!staged || a.has("-W --worktree")) {
			s.discard(act, a.operands, staged)
		}
	case "rm":
		if forced && !a.has("--cached -n --dry-run") {
			s.discard(act, a.operands, true)
		}
	case "clean":
		if !a.has("-n --dry-run") {
			s.clean(a)
		}
	case "add":
		s.addedAll = s.addedAll || a.has("-A --all") || first == "."
	case "commit":
		s.savedTracked, s.savedAll = s.savedTracked || s.addedAll || a.has("-a --all"), s.savedAll || s.addedAll
	case "stash":
		s.stash(first, a)
	case "branch":
		if a.has("-D") || forced && a.has("-d --delete") {
			s.discardRefs("`git branch -D`", func(v *snapshot.Survey, dir string) []string { return v.UnsavedBranches(dir, a.operands) })
		}
	case "worktree":
		if first == "remove" && forced && len(a.operands) > 1 {
			s.remove("`git worktree remove`", a.operands[1], true)
		}
	case "reflog", "gc", "prune":
		if age, _ := a.value("--prune"); verb == "prune" && !a.has("-n --dry-run") || first == "expire" || inList("now all", age) {
			s.ask(pruneKey, Describe(pruneKey))
		}
	}
}

func (s *shell) stash(verb string, a arguments) {
	switch verb {
	case "", "push", "save":
		if len(a.operands) <= 1 && !a.has("-k --keep-index -S --staged") || verb == "save" {
			s.savedTracked, s.savedAll, s.stashed = true, s.savedAll || a.has("-u --include-untracked -a --all"), true
		}
	case "pop", "apply":
		s.savedTracked, s.savedAll, s.stashed = false, false, s.stashed && verb == "apply"
		s.applied = true
	case "drop", "clear":
		act, entry := code("git stash "+verb), "stash@{0}"
		if len(a.operands) > 1 {
			entry = "stash@{" + strings.TrimSuffix(strings.TrimPrefix(a.operands[1], "stash@{"), "}") + "}"
		}
		switch {
		case s.applied && verb == "drop":
			return
		case s.stashed:
			untracked := s.savedAll
			s.savedTracked, s.savedAll, s.stashed = false, false, false
			if s.discard(act, nil, true); untracked {
				s.gitFiles(act, nil, false, func(f snapshot.File) bool { return !f.Ignored })
			}
			if verb == "drop" && entry == "stash@{0}" {
				return
			}
		}
		s.discardRefs(act, func(v *snapshot.Survey, dir string) []string {
			return slices.DeleteFunc(v.UnsavedStashes(dir), func(name string) bool { return verb == "drop" && name != entry && !hasPlaceholder(entry) })
		})
	}
}

// repositoryTop returns the top folder of the working tree that the shell is in, as far as that is known.
func (s *shell) repositoryTop() string {
	top := ""
	if dir, inWorkspace := s.target(".", true); s.survey != nil && inWorkspace && dir.isOneName() && s.countSteps(maxSteps/20) {
		_ = s.survey(func(v *snapshot.Survey) { top = v.Repository(dir.path()) }) // After a failure it stays unknown.
	}
	if top == "" {
		return unknown
	}
	s.inferred = true
	return path.Join(workspace, top)
}

func (s *shell) discardRefs(act string, unsaved func(v *snapshot.Survey, dir string) []string) {
	if dir, inWorkspace := s.target(".", true); inWorkspace {
		s.mayLose(loss{act: act, once: true, unsaved: func(v *snapshot.Survey) []string { return unsaved(v, dir.path()) }})
	}
}

// discard notes that tracked files go back to what git has of them. With no paths, all do.
func (s *shell) discard(act string, paths []string, staged bool) {
	if !s.savedTracked {
		s.gitFiles(act, paths, staged, func(f snapshot.File) bool { return f.Tracked })
	}
}

func (s *shell) clean(a arguments) {
	paths, folders := a.operands, a.has("-d") || len(a.operands) > 0
	if len(paths) == 0 {
		paths = []string{"."}
	}
	all, onlyIgnored, saved := a.has("-x"), a.has("-X"), s.savedAll
	s.gitFiles("`git clean`", paths, false, func(f snapshot.File) bool {
		spared := slices.ContainsFunc(a.options, func(o option) bool {
			return inList("-e --exclude", o.name) && !onlyIgnored && wildcard(strings.TrimSuffix(o.value, "/"), f.Name()) == surely
		})
		switch {
		case f.Tracked:
			return f.IsDir()
		case spared, f.IsDir() && !folders && (!onlyIgnored || f.Ignored):
			return false
		case f.Ignored:
			return all || onlyIgnored
		}
		return f.IsDir() || !onlyIgnored && !saved
	})
}

// gitFiles notes the loss of the repository's files that match paths and for which, as for their folders, affects holds.
func (s *shell) gitFiles(act string, paths []string, staged bool, affects func(snapshot.File) bool) {
	dir, inWorkspace := s.target(".", true)
	if !inWorkspace {
		return
	}
	unsure, patterns := !dir.isOneName(), []string{}
	for _, word := range paths {
		t, _ := s.target(word, false)
		if t.below != "" || strings.HasPrefix(word, ":") || t.path() == "." {
			patterns, unsure = nil, unsure || t.below != ""
			break
		}
		patterns = append(patterns, t.path())
	}
	s.mayLose(loss{act: act, unsure: unsure, unsaved: func(v *snapshot.Survey) []string {
		top := v.Repository(dir.path())
		anyRepository := !dir.isOneName()
		selects := selection(func(f snapshot.File) (given, below bool) {
			if f.Name() == ".git" {
				return false, false
			}
			if under(f.Path, top) || under(f.Path, dir.path()) || anyRepository && f.Repository == "" {
				return false, true
			}
			affected := f.Repository != "" && (f.Repository == top || anyRepository) && affects(f)
			return affected && (len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
				return under(pattern, f.Path) || wildcard(pattern, f.Path) != never || wildcard(path.Join(pattern, "*"), f.Path) != never
			})), affected
		})
		query := selects.query(false)
		query.Staged = staged
		return pathsOf(v.Unsaved(query), nil)
	}})
}

package guard

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
)

// outputOptions lists, by program, the options that name a file to replace.
var outputOptions = map[string]string{"curl": "-o --output", "wget": "-O --output-document", "sort": "-o --output"}

// A copied path has got a second name in the workspace earlier in the command. Both are absolute.
type copied struct {
	from, to string
	// gone is set if from no longer holds it.
	gone bool
}

// destroys notes what a program removes or replaces.
func (s *shell) destroys(name string, a arguments) {
	act := code(name)
	switch name {
	case "rm", "unlink", "shred":
		recursive := name == "rm" && (a.has("-r -R") || a.abbreviates("--recursive"))
		for _, operand := range a.operands {
			s.remove(act, operand, recursive)
		}
	case "rimraf", "npx", "pnpx":
		words := slices.Concat([]string{name}, a.operands)
		if at := slices.Index(words, "rimraf"); at == 0 || at == 1 {
			for _, operand := range words[at+1:] {
				s.remove("`rimraf`", operand, true)
			}
		}
	case "tee", "truncate":
		for _, operand := range a.operands {
			if !a.has("-a --append") {
				s.replace(act, operand)
			}
		}
	case "dd":
		for _, operand := range a.operands {
			if file, ok := strings.CutPrefix(operand, "of="); ok {
				s.replace(act, file)
			}
		}
	case "cp", "mv", "install", "rsync", "ln":
		s.copies(name, a)
	default:
		if file, ok := a.value(outputOptions[name]); ok {
			s.replace(act, file)
		}
	}
}

func (s *shell) remove(act, word string, recursive bool) {
	if !s.countSteps(1 + len(s.copied)) {
		return
	}
	if word == unknown && s.found != nil {
		s.removeSelected(act, s.found, recursive)
		return
	}
	name := resolve(s.dir, word)
	for _, c := range slices.Clone(s.copied) {
		if under(name, c.to) || under(c.to, name) {
			s.copied = slices.DeleteFunc(s.copied, func(other copied) bool { return other == c })
			if c.gone {
				s.remove(act, c.from, recursive)
			}
		}
	}
	t, inWorkspace := s.target(word, false)
	if !inWorkspace || s.hasCopy(name) {
		return
	}
	l := loss{act: act, unsure: t.below != "", unsaved: func(v *snapshot.Survey) []string {
		return pathsOf(v.Unsaved(selection(t.selects).query(recursive)), func(f snapshot.Unsaved) bool { return f.Path == t.path() && isDraft(f) })
	}}
	switch {
	case !recursive || act != "`rm`":
	case s.inferred || hasPlaceholder(name):
		l.act, l.key = "`rm -r` in this exact command", s.exactKey()
	default:
		l.act, l.key = "`rm -r` of "+code(relative(name)), removeKey+name
	}
	s.mayLose(l)
}

func (s *shell) removeSelected(act string, selects selection, recursive bool) {
	s.mayLose(loss{act: act, unsaved: func(v *snapshot.Survey) []string { return pathsOf(v.Unsaved(selects.query(recursive)), nil) }})
}

// hasCopy reports whether the command has copied or moved a path that it now destroys.
func (s *shell) hasCopy(name string) bool {
	at := slices.IndexFunc(s.copied, func(c copied) bool { return c.from == name })
	if at >= 0 {
		s.copied[at].gone = true
	}
	return at >= 0
}

// replace notes that a file gets new content. A name of which nothing is known is seldom an existing file's.
func (s *shell) replace(act, word string) {
	t, inWorkspace := s.target(word, true)
	if name := resolve(s.dir, word); !inWorkspace || t.below == unknown || name == s.absent || s.hasCopy(name) {
		return
	}
	s.mayLose(loss{act: act, unsure: !t.isOneName(), unsaved: func(v *snapshot.Survey) []string {
		if t.isOneName() && v.Stat(t.path()) == nil {
			return nil
		}
		return pathsOf(v.Unsaved(selection(t.selects).query(false)), isDraft)
	}})
}

// copies notes what cp and its kind replace, and what mv takes out of the workspace.
func (s *shell) copies(name string, a arguments) {
	sources := a.operands
	to, named := a.value("-t --target-directory")
	if !named && len(sources) > 1 {
		to, sources = sources[len(sources)-1], sources[:len(sources)-1]
	}
	act := code(name)
	replaces := !a.has("-n --no-clobber --dry-run --ignore-existing -b --backup") && (name != "ln" || a.has("-f --force"))
	for _, source := range sources {
		contents := a.has("-T --no-target-directory") || name == "rsync" && strings.HasSuffix(source, "/")
		if replaces {
			s.replace(act, to)
			s.replaceInFolder(act, to, source, contents, name == "rsync" && slices.ContainsFunc(a.options, deletes))
		}
		from, dest := resolve(s.dir, source), resolve(s.dir, to)
		switch {
		case name == "mv" && under("/tmp", dest):
			if source == unknown && s.found != nil {
				s.removeSelected("`mv` to `/tmp`", s.found, true)
			} else if t, inWorkspace := s.target(source, false); inWorkspace && !s.hasCopy(from) {
				s.mayLose(loss{act: "`mv` to `/tmp`", unsure: t.below != "", unsaved: func(v *snapshot.Survey) []string {
					return pathsOf(v.Unsaved(selection(t.selects).query(true)), isDraft)
				}})
			}
		case name != "ln" && replaces && under(workspace, dest) && !hasPlaceholder(from+dest) && s.countSteps(1+len(s.copied)):
			s.copied = append(s.copied, copied{from: from, to: dest, gone: name == "mv"})
		}
	}
}

func deletes(o option) bool { return strings.HasPrefix(o.name, "--del") }

// replaceInFolder notes what a copy of source replaces, if folder is one. With mirror, it also removes what source lacks.
func (s *shell) replaceInFolder(act, folder, source string, contents, mirror bool) {
	into, inWorkspace := s.target(folder, true)
	from, isKnown := s.target(source, false)
	if !inWorkspace || into.below != "" || hasPlaceholder(source) {
		return
	}
	t, fromDir := into, from.path()
	if base := path.Base(source); !contents && base != "." {
		t.steps, fromDir = append(slices.Clip(t.steps), base), path.Dir(fromDir)
	}
	isKnown = isKnown && !strings.ContainsAny(fromDir, "*?")
	s.mayLose(loss{act: act, unsure: !isKnown, unsaved: func(v *snapshot.Survey) []string {
		selects := selection(func(f snapshot.File) (given, below bool) {
			depth, onTheWay := t.depthOf(f)
			if !onTheWay || depth < 0 {
				return false, onTheWay
			}
			hasSource := !isKnown || mirror || v.Stat(path.Join(fromDir, strings.TrimPrefix(f.Path, into.path()+"/"))) != nil
			return hasSource, hasSource && f.Name() != ".git"
		})
		return pathsOf(v.Unsaved(selects.query(false)), func(f snapshot.Unsaved) bool { return !mirror && isDraft(f) })
	}})
}

// ifAbsent checks the commands that run only if a test came out as passed says. If that means that
// a file does not exist, they replace nothing by writing it.
func (s *shell) ifAbsent(test *syntax.Stmt, passed bool, then ...*syntax.Stmt) {
	outer := s.absent
	if call, ok := test.Cmd.(*syntax.CallExpr); ok {
		var words []string
		for _, word := range call.Args {
			words = append(words, word.Lit())
		}
		negated := slices.Contains(words, "!") != test.Negated
		words = slices.DeleteFunc(words, func(word string) bool { return word == "!" || word == "]" })
		if len(words) == 3 && inList("[ test", words[0]) && inList("-e -f -s", words[1]) && negated == passed {
			s.absent = resolve(s.dir, words[2])
		}
	}
	s.stmts(then)
	s.absent = outer
}

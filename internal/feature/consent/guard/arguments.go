package guard

import (
	"path"
	"slices"
	"strings"
)

type option struct{ name, value string }

// arguments are a command's words after its name, split into options and operands.
type arguments struct {
	options  []option
	operands []string
	// afterDashes are the operands that follow "--".
	afterDashes []string
}

func inList(list, name string) bool { return strings.Contains(" "+list+" ", " "+name+" ") }

// value returns the value of the first option that is among names.
func (a arguments) value(names string) (string, bool) {
	for _, o := range a.options {
		if inList(names, o.name) {
			return o.value, true
		}
	}
	return "", false
}

func (a arguments) has(names string) bool {
	_, ok := a.value(names)
	return ok
}

// abbreviates reports whether a long option is given, in full or by its start.
func (a arguments) abbreviates(full string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool { return len(o.name) > 2 && strings.HasPrefix(full, o.name) })
}

// option says what an option's value is, and whether it is known to take one.
func (p program) option(name string) (pathUse, bool) {
	for how, names := range p.options {
		if inList(names, name) {
			return how, true
		}
	}
	if inList(p.chdir, name) {
		return look, true
	}
	return maybe, false
}

func (p program) parse(words []string) (a arguments) {
	for i := 0; i < len(words); i++ {
		word := words[i]
		add := func(name, value string, attached bool) {
			if _, takes := p.option(name); takes && !attached && i+1 < len(words) {
				i++
				value = words[i]
			}
			a.options = append(a.options, option{name, value})
		}
		switch {
		case word == "--":
			a.operands, a.afterDashes = append(a.operands, words[i+1:]...), words[i+1:]
			return a
		case strings.HasPrefix(word, "--"):
			add(strings.Cut(word, "="))
		case len(word) > 1 && word[0] == '-':
			for k := 1; k < min(len(word), 16); k++ {
				name := "-" + word[k:k+1]
				if _, takes := p.option(name); takes {
					add(name, word[k+1:], k+1 < len(word))
					break
				}
				add(name, "", true)
			}
		case p.wraps:
			a.operands = words[i:]
			return a
		default:
			a.operands = append(a.operands, word)
		}
	}
	return a
}

// optionPaths checks the paths that are given as values of options.
func (s *shell) optionPaths(p program, a arguments) {
	for _, o := range a.options {
		how, known := p.option(o.name)
		if known || p.operands != text {
			s.checkPath(s.dir, o.value, how)
		}
		if inList(p.chdir, o.name) {
			s.chdir(o.value)
		}
	}
}

// paths checks all the paths among a program's arguments.
func (s *shell) paths(p program, a arguments) {
	s.optionPaths(p, a)
	operands, how := a.operands, p.operands
	if p.script != "" && !a.has(p.script) && len(operands) > 0 {
		operands = operands[1:]
	}
	if a.has(p.inPlace) {
		how = edit
	}
	if p.copies && len(operands) > 0 {
		target, named := a.value("-t --target-directory")
		if !named && len(operands) > 1 {
			target, operands = operands[len(operands)-1], operands[:len(operands)-1]
		}
		s.copyTo(target, operands)
	}
	for _, operand := range operands {
		s.checkPath(s.dir, operand, how)
	}
}

func (s *shell) copyTo(target string, sources []string) {
	if resolve(s.dir, target) != workspace {
		s.checkPath(s.dir, target, write)
		return
	}
	for _, source := range sources {
		// What a pattern matches elsewhere is unknown, and seldom has a protected name.
		if name := path.Base(source); !strings.Contains(name, "*") && name != ".." {
			s.checkPath(workspace, name, write)
		}
	}
}

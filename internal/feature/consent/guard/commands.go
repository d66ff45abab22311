package guard

import (
	"path"
	"slices"
	"strings"
)

// run checks one simple command.
func (s *shell) run(words []string) {
	defined := false
	if len(words) > 0 {
		_, defined = s.funcs[words[0]]
	}
	if defined {
		s.function(words[0])
	}
	s.runProgram(words, defined)
}

// runProgram checks a program or a builtin. A local one belongs to the project, so the profile need not list it.
func (s *shell) runProgram(words []string, local bool) {
	s.depth++
	defer func() { s.depth-- }()
	if len(words) == 0 || !s.countSteps(len(words)) {
		return
	}
	first, args := words[0], words[1:]
	name := path.Base(first)
	s.Programs = append(s.Programs, first)
	if strings.Contains(first, "/") {
		file := resolve(s.dir, first)
		local = inside(file) || !path.IsAbs(first) && !hasPlaceholder(first) && startsWithPlaceholder(file)
		if !isInstalled(file) {
			s.checkPath(s.dir, first, look)
		}
	}
	p, known := programs[name]
	if !known {
		p = programs[strings.TrimRight(name, "0123456789.")] // python3.13
	}
	if !local && name == first && !hasPlaceholder(name) && !builtins[name] && !otherBuiltins[name] && !s.pathChanged {
		at, before := len(s.lookups), len(s.Needs)+len(s.losses)
		s.lookups = append(s.lookups, lookup{name: name})
		defer func() { s.lookups[at].asks = len(s.Needs)+len(s.losses) > before }()
	}
	if s.pathChanged = s.pathChanged || mayInstall(name, args); inList("apt apt-get", name) && slices.Contains(args, "install") {
		s.Advice = installAdvice
	}
	if !filters[name] {
		s.listed = nil
	}
	switch {
	case strings.HasPrefix(first, downloaded):
		s.refuseDownload()
	case remoteShells[name]:
		s.refuse("%s is not available to agents. Use HTTPS instead, for git too.", name)
	case local, builtins[name], p.wraps && !escalators[name], s.profile.RunsAnyProgram():
	case hasPlaceholder(first) || strings.ContainsAny(name, "*?["):
		s.askExactly("which program it runs is known only when it runs")
	case !slices.Contains(s.profile.Commands, name):
		s.ask("run:"+name, "running `"+name+"` with any arguments")
	}
	if !s.builtin(name, args) {
		s.subshell(func() { s.external(name, p, args) })
	}
}

// builtin checks the commands that act on the shell itself, and reports whether name is one.
func (s *shell) builtin(name string, args []string) bool {
	operands := program{}.parse(args).operands
	switch name {
	case "cd", "pushd", "popd":
		target := tildeHome
		if len(operands) > 0 {
			target = operands[0]
		}
		if target == "-" || name == "popd" {
			s.chdir(s.oldDir)
			break
		}
		for _, operand := range operands {
			s.checkPath(s.dir, operand, look)
		}
		s.chdir(target)
	case "eval":
		s.script(strings.Join(args, " "))
	case "trap":
		if len(operands) > 1 && operands[0] != "-" {
			s.subshell(func() { s.script(operands[0]) })
		}
	case "source", ".":
		s.shellScript(operands)
	case "read", "unset":
		for _, variable := range operands {
			delete(s.vars, variable)
		}
	default:
		return false
	}
	return true
}

func (s *shell) chdir(target string) {
	s.dir, s.oldDir = resolve(s.dir, target), s.dir
	s.enteredHome = s.enteredHome || under(tildeHome, target)
	s.inferred = s.inferred || s.dir != s.start
}

func (s *shell) external(name string, p program, args []string) {
	a := p.parse(args)
	s.destroys(name, a)
	s.publishes(name, a)
	switch {
	case p.wraps:
		s.wrapper(name, p, a)
		return
	case shells[name]:
		s.nestedShell(args)
		return
	case name == "git":
		s.git(args)
		return
	case name == "find":
		s.find(args)
		return
	case name == "gh":
		s.gh(args)
	case name == "dd":
		s.checkPrefixed(args, "if=", read)
		s.checkPrefixed(args, "of=", write)
	case name == "ln" && a.has("-s --symbolic") && len(a.operands) == 2 && !path.IsAbs(a.operands[0]):
		s.checkPath(s.linkDir(a), a.operands[0], look)
		a.operands[0] = path.Base(a.operands[0])
	case downloaders[name]:
		s.downloads++
		s.checkPrefixed(args, "@", read)
		s.uploads(a)
		s.checkPrefixed(args, "file://", read)
	case makesVenv(name, a):
		p, a = venvMaker, venvMaker.parse(args)
	case p.code != "":
		s.interpreter(p, a)
	case len(args) > 1 && runners[name+":"+args[0]]:
		s.runProgram(program{wraps: true}.parse(args[1:]).operands, true)
		return
	}
	s.paths(p, a)
}

func makesVenv(name string, a arguments) bool {
	module, _ := a.value("-m")
	return name == "virtualenv" || strings.HasPrefix(name, "python") && inList("venv virtualenv", module) ||
		name == "uv" && len(a.operands) > 0 && a.operands[0] == "venv"
}

// linkDir is where a symbolic link's relative target starts from.
func (s *shell) linkDir(a arguments) string {
	link := a.operands[1]
	switch {
	case a.has("-r --relative"):
		return s.dir
	case strings.HasSuffix(link, "/"), inList(". ..", path.Base(link)):
		return resolve(s.dir, link)
	}
	return resolve(s.dir, path.Dir(link))
}

// uploads checks the files that curl reads for a form or a body.
func (s *shell) uploads(a arguments) {
	for _, o := range a.options {
		switch _, field, _ := strings.Cut(o.value, "="); {
		case inList("-d --data --data-binary --json", o.name):
			s.checkPrefixed([]string{o.value}, "@", read)
		case inList("-F --form", o.name) && strings.IndexAny(field, "@<") == 0:
			files, _, _ := strings.Cut(field[1:], ";")
			for file := range strings.SplitSeq(files, ",") {
				s.checkPath(s.dir, strings.Trim(file, `"`), read)
			}
		}
	}
}

// checkPrefixed checks the paths in arguments such as if=FILE.
func (s *shell) checkPrefixed(args []string, prefix string, how pathUse) {
	for _, arg := range args {
		if file, ok := strings.CutPrefix(arg, prefix); ok {
			s.checkPath(s.dir, file, how)
		}
	}
}

func (s *shell) wrapper(name string, p program, a arguments) {
	s.optionPaths(p, a)
	words := a.operands[min(p.skip, len(a.operands)):]
	for len(words) > 0 && (words[0] == "-" || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	if split, ok := a.value("-S --split-string"); ok && name == "env" {
		s.script(split + " " + strings.Join(words, " "))
		return
	}
	if name == "command" && a.has("-v -V") {
		return
	}
	if name == "xargs" && len(words) > 0 {
		item := unknown
		if s.stdin == downloaded {
			item = downloaded
		}
		s.stdin = ""
		if placeholder, _ := a.value("-I"); placeholder != "" {
			words = replaceInAll(words, placeholder, item)
		} else {
			words = append(slices.Clone(words), item)
		}
	}
	s.runProgram(words, false)
}

func replaceInAll(words []string, placeholder, with string) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = strings.ReplaceAll(word, placeholder, with)
	}
	return all
}

func (s *shell) refuseDownload() {
	s.refuse("Running a download unread is not allowed. Use a package manager, or save it to a file and read it first.")
}

func isStdin(operands []string) bool {
	return len(operands) == 0 || inList("- /dev/stdin /dev/fd/0", operands[0])
}

func (s *shell) nestedShell(args []string) {
	a := program{wraps: true, options: map[pathUse]string{text: "-o -O"}}.parse(args)
	switch {
	case a.has("-c") && len(a.operands) > 0:
		s.script(a.operands[0])
	case a.has("-s"):
		s.shellScript(nil)
	case !a.has("--version --help"):
		s.shellScript(a.operands)
	}
}

// shellScript checks a shell that reads its commands from the first operand or its input.
func (s *shell) shellScript(operands []string) {
	if isStdin(operands) {
		code := s.stdin
		s.stdin = ""
		s.script(code)
		return
	}
	if operands[0] == downloaded {
		s.refuseDownload()
	}
	s.checkPath(s.dir, operands[0], read)
	s.paths(program{}, program{}.parse(operands[1:]))
}

func (s *shell) interpreter(p program, a arguments) {
	code, given := a.value(p.code)
	switch {
	case given:
	case isStdin(a.operands):
		code = s.stdin
	default:
		code = a.operands[0]
	}
	if strings.TrimSpace(code) == downloaded {
		s.refuseDownload()
	}
}

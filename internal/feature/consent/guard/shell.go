package guard

import (
	"errors"
	"io"
	"maps"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxSteps = 200_000
	maxDepth = 200
	// maxFrames bounds the parser, which recurses as deep as the text nests.
	maxFrames = 2000
)

// A shell follows a command line from left to right, as if every branch ran.
type shell struct {
	*checker
	scope
	stdin     string // the text that the command is given, or a placeholder; empty for a file
	funcs     map[string]*syntax.Stmt
	readers   []*syntax.Stmt // the commands in >(…), which wait for the current one
	downloads int            // rises whenever downloaded text is produced
	steps     int
	depth     int
	// listed is what find has just printed, and found what an unknown word stands for because of that.
	listed, found selection
	copied        []copied
	// absent is a file that a test has shown not to exist.
	absent string
	gitProgress
}

// A scope is what a subshell cannot change for its parent.
type scope struct {
	dir, oldDir string
	vars        map[string][]string
}

func newShell(c *checker) *shell {
	return &shell{
		checker: c,
		scope:   scope{dir: c.start, oldDir: unknown, vars: map[string][]string{"HOME": {tildeHome}}},
		funcs:   map[string]*syntax.Stmt{},
	}
}

func (c *checker) bash(in toolInput) {
	c.Subject = in.Command
	// The CLI passes the command in single quotes, and so writes each of its own as '"'"'.
	if len(in.Command)+4*strings.Count(in.Command, "'") > maxCommand {
		c.refuse("The command is over %d KB, counting five bytes for each single quote. Put long text in a file with the Write tool.", maxCommand>>10)
		return
	}
	newShell(c).script(stripPlaceholders.Replace(in.Command))
}

// countSteps adds to the work done, and reports whether checking should go on.
func (s *shell) countSteps(steps int) bool {
	s.steps += steps
	if s.steps > maxSteps || s.depth > maxDepth {
		s.refuseTooComplex()
	}
	return s.Refusal == ""
}

func (s *shell) refuseTooComplex() {
	s.refuse("The command is too long or too deeply nested to check. Split it into simpler commands.")
}

var errTooDeep = errors.New("nested too deeply")

// A shallowReader feeds the parser in small pieces and stops once it has recursed too far.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}

// A script built from expanded words, as for eval, may hold placeholders. They pass through the parser
// as variables, and are turned back where quotes keep those from being expanded.
var (
	placeholdersToVariables = strings.NewReplacer(unknown, "${__unknown}", downloaded, "${__downloaded}")
	variablesToPlaceholders = strings.NewReplacer("${__unknown}", unknown, "${__downloaded}", downloaded)
)

func (s *shell) script(code string) {
	if !s.countSteps(len(code) / 8) {
		return
	}
	s.vars["__downloaded"] = []string{downloaded}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(placeholdersToVariables.Replace(code))}, "")
	switch {
	case errors.Is(err, errTooDeep):
		s.refuseTooComplex()
	case err != nil:
		s.askExactly("it could not be parsed")
	default:
		s.stmts(file.Stmts)
	}
}

func (s *shell) stmts(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		s.stmt(stmt)
	}
}

func (s *shell) subshell(run func()) {
	outer := s.scope
	if s.countSteps(len(outer.vars) / 8) {
		s.vars = maps.Clone(outer.vars)
		run()
	}
	s.scope = outer
}

func (s *shell) stmt(stmt *syntax.Stmt) {
	stdin, readers, found, before := s.stdin, s.readers, s.found, s.downloads
	s.depth++
	defer func() { s.stdin, s.readers, s.found, s.depth = stdin, readers, found, s.depth-1 }()
	if !s.countSteps(1) {
		return
	}
	s.readers = nil
	for _, redirect := range stmt.Redirs {
		s.redirect(redirect)
	}
	if stmt.Background {
		s.subshell(func() { s.command(stmt.Cmd) })
	} else {
		s.command(stmt.Cmd)
	}
	for _, reader := range s.readers {
		s.pipeInto(reader, before)
	}
}

// pipeInto checks a command that reads from a pipe. before is s.downloads as it was before the pipe's writer.
func (s *shell) pipeInto(reader *syntax.Stmt, before int) {
	if s.downloads > before {
		s.stdin = downloaded
	} else if s.stdin != downloaded {
		s.stdin = unknown
	}
	s.subshell(func() { s.stmt(reader) })
}

func (s *shell) command(cmd syntax.Command) {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		s.call(cmd)
	case *syntax.BinaryCmd:
		if cmd.Op != syntax.Pipe && cmd.Op != syntax.PipeAll {
			s.stmt(cmd.X)
			s.ifAbsent(cmd.X, cmd.Op == syntax.AndStmt, cmd.Y)
			return
		}
		before := s.downloads
		s.listed = nil
		s.subshell(func() { s.stmt(cmd.X) })
		s.found = s.listed
		s.pipeInto(cmd.Y, before)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			if s.stmts(cmd.Cond); len(cmd.Cond) == 1 {
				s.ifAbsent(cmd.Cond[0], true, cmd.Then...)
			} else {
				s.stmts(cmd.Then)
			}
		}
	case *syntax.Subshell:
		s.subshell(func() { s.stmts(cmd.Stmts) })
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			s.funcs[cmd.Name.Value] = cmd.Body
			s.subshell(func() { s.function(cmd.Name.Value) })
		}
	default:
		s.walk(cmd)
	}
}

// walk checks the commands inside a node for which the guard has no rule.
func (s *shell) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == root {
			return true
		}
		switch node := node.(type) {
		case *syntax.Stmt:
			s.stmt(node)
		case *syntax.Word:
			s.parts(node.Parts, false)
		case *syntax.Assign:
			s.assign(node)
		case *syntax.WordIter:
			values := s.fields(node.Items...)
			if len(values) == 0 || len(values) > maxValues {
				values = []string{unknown}
			}
			s.vars[node.Name.Value] = values
		default:
			return true
		}
		return false
	})
}

func (s *shell) assign(a *syntax.Assign) {
	s.pathChanged = s.pathChanged || a.Name != nil && a.Name.Value == "PATH"
	switch {
	case a.Name != nil && a.Value != nil && a.Index == nil && !a.Append:
		s.vars[a.Name.Value] = s.parts(a.Value.Parts, false)
	case a.Name != nil && !a.Naked:
		delete(s.vars, a.Name.Value)
		fallthrough
	default:
		s.walk(a)
	}
}

func (s *shell) call(call *syntax.CallExpr) {
	if len(call.Args) == 0 {
		s.walk(call)
		return
	}
	if len(call.Assigns) > 0 {
		s.subshell(func() {
			for _, a := range call.Assigns {
				s.assign(a)
			}
		})
	}
	// A loop may run a different program each time round.
	if first, ok := call.Args[0].Parts[0].(*syntax.ParamExp); ok && first.Param != nil && len(call.Args[0].Parts) == 1 && len(s.vars[first.Param.Value]) > 1 {
		args := s.fields(call.Args[1:]...)
		for _, name := range s.vars[first.Param.Value] {
			s.run(append(strings.Fields(name), args...))
		}
		return
	}
	names, args := s.fields(call.Args[0]), s.fields(call.Args[1:]...)
	if _, quoted := call.Args[0].Parts[0].(*syntax.DblQuoted); quoted {
		for _, name := range names {
			s.run(append([]string{name}, args...))
		}
		return
	}
	s.run(append(names, args...))
}

// function checks a function's body, but not again from within itself.
func (s *shell) function(name string) {
	body := s.funcs[name]
	if body == nil {
		return
	}
	s.funcs[name] = nil
	s.stmt(body)
	s.funcs[name] = body
}

func (s *shell) redirect(r *syntax.Redirect) {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		s.stdin = ""
		if r.Hdoc != nil {
			s.stdin = s.parts(r.Hdoc.Parts, true)[0]
		}
		return
	case syntax.WordHdoc:
		s.stdin = s.parts(r.Word.Parts, false)[0]
		return
	}
	for _, target := range s.fields(r.Word) {
		switch {
		case r.Op == syntax.DplIn, r.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == "":
		case r.Op == syntax.RdrIn:
			s.checkPath(s.dir, target, read)
			s.stdin = ""
			if startsWithPlaceholder(target) && len(target) == 1 {
				s.stdin = target
			}
		default:
			s.checkPath(s.dir, target, write)
			if r.Op != syntax.AppOut && r.Op != syntax.AppAll && r.Op != syntax.RdrInOut {
				s.replace("`>`", target)
			}
		}
	}
}

package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// In an expanded word, a placeholder stands for text that is known only when the command runs.
const (
	unknown      = "\x00"
	downloaded   = "\x01"
	placeholders = unknown + downloaded
)

const (
	maxValues = 64 // of one word
	maxBraces = 32 // in one word
)

var (
	stripPlaceholders = strings.NewReplacer(unknown, "?", downloaded, "?")
	showPlaceholders  = strings.NewReplacer(unknown, "…", downloaded, "…").Replace
)

func hasPlaceholder(word string) bool { return strings.ContainsAny(word, placeholders) }

func startsWithPlaceholder(word string) bool { return word != "" && hasPlaceholder(word[:1]) }

// fields expands words into arguments, and checks the commands inside them. A word that
// has several values, such as a loop's variable, gives one argument for each.
func (s *shell) fields(words ...*syntax.Word) []string {
	var all []string
	for _, word := range words {
		split := *word
		if countBraces(word) <= maxBraces {
			syntax.SplitBraces(&split)
		}
		values := s.parts(split.Parts, false)
		if _, bare := word.Parts[0].(*syntax.ParamExp); bare && len(word.Parts) == 1 {
			values = strings.Fields(strings.Join(values, " "))
		}
		all = append(all, values...)
	}
	return all
}

func countBraces(word *syntax.Word) (n int) {
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			n += strings.Count(lit.Value, "{")
		}
	}
	return n
}

// braces gives the alternatives of a pattern such as *.{js,ts}.
func (s *shell) braces(pattern string) []string {
	return s.fields(&syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: pattern}}})
}

func (s *shell) parts(parts []syntax.WordPart, quoted bool) []string {
	values := []string{""}
	for i, part := range parts {
		ends := s.part(part, quoted, i == 0)
		var longer []string
		for _, value := range values {
			for _, end := range ends {
				if !s.countSteps(1 + (len(value)+len(end))/256) {
					return []string{unknown}
				}
				longer = append(longer, value+end)
			}
		}
		if len(longer) > maxValues {
			longer = append(longer[:maxValues], unknown)
		}
		values = longer
	}
	return values
}

func (s *shell) part(part syntax.WordPart, quoted, first bool) []string {
	switch part := part.(type) {
	case *syntax.Lit:
		value := variablesToPlaceholders.Replace(unescape(part.Value, quoted))
		if first && !quoted && strings.HasPrefix(part.Value, "~") {
			value = s.tilde(value)
		}
		return []string{value}
	case *syntax.SglQuoted:
		value := part.Value
		if part.Dollar {
			value, _, _ = expand.Format(nil, value, nil)
		}
		return []string{variablesToPlaceholders.Replace(stripPlaceholders.Replace(value))}
	case *syntax.DblQuoted:
		return s.parts(part.Parts, true)
	case *syntax.BraceExp:
		var values []string
		for _, elem := range part.Elems {
			values = append(values, s.parts(elem.Parts, false)...)
		}
		if part.Sequence {
			return []string{unknown}
		}
		return values
	case *syntax.ParamExp:
		return s.parameter(part)
	case *syntax.CmdSubst:
		return []string{s.output(part.Stmts)}
	case *syntax.ProcSubst:
		if part.Op == syntax.CmdOut {
			s.readers = append(s.readers, part.Stmts...)
			return []string{unknown}
		}
		return []string{s.output(part.Stmts)}
	}
	s.walk(part)
	return []string{unknown}
}

func (s *shell) tilde(word string) string {
	user, _, _ := strings.Cut(word[1:], "/")
	rest := word[1+len(user):]
	switch user {
	case "":
		return tildeHome + rest
	case "root":
		return "/root" + rest
	case "+", "-":
		return unknown + rest
	}
	return word
}

func (s *shell) parameter(p *syntax.ParamExp) []string {
	if p.Param == nil {
		return []string{unknown}
	}
	values, isSet := s.vars[p.Param.Value]
	if p.Param.Value == "PWD" {
		values, isSet = []string{s.dir}, true
	}
	if isSet && !p.Excl && !p.Length && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Exp == nil {
		if slices.Contains(values, downloaded) {
			s.downloads++
		}
		s.inferred = true
		return values
	}
	s.walk(p)
	return []string{unknown}
}

// output checks a substitution, and gives what it prints as far as that is known.
func (s *shell) output(stmts []*syntax.Stmt) string {
	before := s.downloads
	s.listed = nil
	if s.subshell(func() { s.stmts(stmts) }); s.listed != nil {
		s.found = s.listed
	}
	if s.downloads > before {
		return downloaded
	}
	if len(stmts) == 1 {
		if call, ok := stmts[0].Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			switch name := call.Args[0].Lit(); {
			case name == "pwd":
				return s.dir
			case name == "git" && len(call.Args) == 3 && call.Args[1].Lit() == "rev-parse" && call.Args[2].Lit() == "--show-toplevel":
				return s.repositoryTop()
			case name == "mktemp" && !slices.ContainsFunc(call.Args[1:], func(arg *syntax.Word) bool { return !inList("-d -q -t -u --directory", arg.Lit()) }):
				return "/tmp/tmp." + unknown
			case name == "go" && len(call.Args) == 3 && call.Args[1].Lit() == "env" && call.Args[2].Lit() == "GOPATH":
				return tildeHome + "/go"
			case name == "which" && len(call.Args) == 2 && call.Args[1].Lit() != "":
				return call.Args[1].Lit()
			}
		}
	}
	return unknown
}

func unescape(lit string, quoted bool) string {
	var b strings.Builder
	for i := 0; i < len(lit); i++ {
		if lit[i] == '\\' && i+1 < len(lit) && (!quoted || strings.IndexByte("$`\"\\", lit[i+1]) >= 0) {
			i++
		}
		b.WriteByte(lit[i])
	}
	return b.String()
}

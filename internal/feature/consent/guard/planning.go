package guard

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// planFolder is where the CLI has the model write its plan.
const planFolder = home + "/.claude/plans"

// planningTools change nothing outside the session. Each call of a sub-agent is checked by itself.
var planningTools = set("Read NotebookRead Glob Grep LS WebFetch WebSearch Skill AskUserQuestion Agent Task " +
	"TaskCreate TaskGet TaskList TaskUpdate TaskStop TodoWrite ToolSearch StructuredOutput WaitForMcpServers")

// WritesPlan reports whether a call writes the plan's own file, and nothing else through a link.
func WritesPlan(call Call) bool {
	var in toolInput
	if call.Tool != "Write" && call.Tool != "Edit" || len(call.Input) > maxInput || json.Unmarshal(call.Input, &in) != nil {
		return false
	}
	if path.Dir(in.FilePath) != planFolder || path.Ext(in.FilePath) != ".md" || path.Clean(in.FilePath) != in.FilePath {
		return false
	}
	for name := relative(in.FilePath); name != "."; name = path.Dir(name) {
		if call.Link != nil && call.Link(name) != "" {
			return false
		}
	}
	return true
}

// MayChange says how a call may change something, or returns "" if it is known only to read.
// What it passes must still pass Check.
func MayChange(call Call) string {
	var in struct{ Command, Isolation string }
	switch {
	case call.Tool != "Bash" && !planningTools[call.Tool]:
		return call.Tool + " is not a tool that only reads."
	case len(call.Input) > maxInput || json.Unmarshal(call.Input, &in) != nil || len(in.Command) > maxCommand:
		return "The input could not be checked."
	case in.Isolation != "":
		return "An isolated sub-agent gets a new branch."
	case call.Tool == "Bash":
		return scriptMayChange(in.Command)
	}
	return ""
}

func scriptMayChange(code string) (how string) {
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(code)}, "")
	if err != nil {
		return "The command could not be parsed."
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if how == "" {
			how = nodeMayChange(node)
		}
		return how == ""
	})
	return how
}

// plainVariable matches the names that choose no program, as PATH or GIT_EXTERNAL_DIFF would.
var plainVariable = regexp.MustCompile(`^([a-z][a-z0-9]*|LC_ALL|LANG|IFS|NO_COLOR)$`)

func nodeMayChange(node syntax.Node) string {
	if evaluatesText(node) {
		return "Arithmetic, an array or that expansion can set a variable or run a command."
	}
	var variable *syntax.Lit
	switch node := node.(type) {
	case *syntax.FuncDecl, *syntax.DeclClause, *syntax.CoprocClause:
		return "A declaration can change what a command does."
	case *syntax.Assign:
		variable = node.Name
	case *syntax.WordIter:
		variable = node.Name
	case *syntax.Redirect:
		target, _ := fixedText(node.Word)
		isInput := slices.Contains([]syntax.RedirOperator{syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc}, node.Op)
		isStream := node.Op == syntax.DplOut && slices.Contains([]string{"1", "2", "-"}, target)
		if !isInput && !isStream && target != "/dev/null" {
			return "The command redirects its output to a file."
		}
	case *syntax.CallExpr:
		if len(node.Args) > 0 && !onlyReads(node.Args) {
			name, _ := fixedText(node.Args[0])
			return fmt.Sprintf("This use of `%.60s` is not known to only read, as ls, cat, grep, find and git log are.", name)
		}
	}
	if variable != nil && !plainVariable.MatchString(variable.Value) {
		return "Setting that variable can change what a command does."
	}
	return ""
}

// evaluatesText reports whether the shell may take a variable's value or a quoted text there for code, as it does an array's index.
func evaluatesText(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return true
	case *syntax.Assign:
		return node.Index != nil || node.Array != nil
	case *syntax.ParamExp:
		return node.Excl || node.Index != nil || node.Slice != nil ||
			node.Exp != nil && slices.Contains([]syntax.ParExpOperator{syntax.AssignUnset, syntax.AssignUnsetOrNull, syntax.OtherParamOps}, node.Exp.Op)
	case *syntax.UnaryTest:
		return node.Op == syntax.TsVarSet
	case *syntax.BinaryTest:
		return slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, node.Op)
	}
	return false
}

// fixedText returns a word without its quotes, and false if the shell could make other text of it.
func fixedText(word *syntax.Word) (text string, isFixed bool) {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.Contains(part.Value, "{") && (strings.Contains(part.Value, ",") || strings.Contains(part.Value, "..") || len(word.Parts) > 1) {
				return "", false
			}
			text += strings.ReplaceAll(strings.ReplaceAll(part.Value, "\\\n", ""), `\`, "")
		case *syntax.SglQuoted:
			if text += part.Value; part.Dollar {
				return "", false
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				literal, ok := inner.(*syntax.Lit)
				if !ok {
					return "", false
				}
				text += literal.Value
			}
		default:
			return "", false
		}
	}
	return text, true
}

package guard

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// plainReaders change nothing, whatever their arguments.
var plainReaders = set("cat head tail wc ls stat du df pwd cd echo true false which type basename dirname realpath readlink " +
	"grep egrep fgrep zcat cut tr nl tac rev comm diff cmp column paste fold od hexdump strings md5sum sha1sum sha256sum jq " +
	"date uname whoami id nproc seq sleep")

// changingArguments match the arguments with which a program that otherwise reads would write, or run another.
var changingArguments = map[string]*regexp.Regexp{
	"find": regexp.MustCompile(`^-(delete|exec|ok|fprint|fls)`),
	"sort": regexp.MustCompile(`^(-[^-]*o|--o|--co)`),
	"tree": regexp.MustCompile(`^-[^-]*[oR]`),
	"file": regexp.MustCompile(`^(-[^-]*C|--co)`),
	"rg":   regexp.MustCompile(`^--(pre(=|$)|hostname-bin)`),
	"awk":  regexp.MustCompile(`^-[^F]|system|[>|@]`),
	"git":  regexp.MustCompile(`^(--ou|--op|-[a-zA-Z]*O)`),
}

// readingUses match all the arguments, joined by spaces, of the uses of a program that only read.
var readingUses = map[string]*regexp.Regexp{
	"sed":     regexp.MustCompile(`^(-[nEr]+ )*((\d+|\$|/[^/\\]*/)(,(\+?\d+|\$|/[^/\\]*/))?[pq];?|s/[^/\\]*/[^/\\]*/[gp]*)( [^- ][^ ]*)*$`),
	"uniq":    regexp.MustCompile(`^(-[cdui]+ ?)*([^- *?[][^ *?[]*)?$`), // It writes to a second file, which a pattern may name.
	"read":    regexp.MustCompile(`^(-r|[a-z][a-z0-9]*)?( [a-z][a-z0-9]*)*$`),
	"command": regexp.MustCompile(`^-v `),
	"go":      regexp.MustCompile(`^(version|env( [A-Z]\w*)*)$`),
	"npm":     regexp.MustCompile(`^(ls|list)( |$)`),
	"pip":     regexp.MustCompile(`^(list|freeze|show( \w[\w.-]*)+)$`),
	"git": regexp.MustCompile(`^(--no-pager |-C [^ ]+ )*(` +
		`(status|log|show|diff|blame|grep|shortlog|describe|ls-files|ls-tree|cat-file|rev-parse|rev-list|merge-base|show-ref|for-each-ref|` +
		`check-ignore|stash (list|show)|worktree list|config (--get|--list|-l)|remote get-url)( .*)?|reflog( -\d+)?|` +
		`(branch|tag|remote)( (-a|-r|-v|-vv|-l|--all|--list|--merged|--no-merged|--show-current|--sort=[^ ]+))*)$`),
}

// toolchains tell their version without doing anything else.
var toolchains = set("node npm pnpm python python3 pip uv cargo rustc java gcc g++ make git psql")

// onlyReads reports whether a command is known to change nothing.
func onlyReads(words []*syntax.Word) bool {
	name, _ := fixedText(words[0])
	switch {
	case plainReaders[name]:
		return true
	// With -v these take a variable's name, whose index may hold a command.
	case name == "printf" && len(words) > 1:
		format, isFixed := fixedText(words[1])
		return isFixed && !strings.HasPrefix(format, "-v")
	case name == "test", name == "[":
		return !slices.ContainsFunc(words, func(word *syntax.Word) bool { arg, _ := fixedText(word); return arg == "-v" })
	}
	var args []string
	for _, word := range words[1:] {
		arg, isFixed := fixedText(word)
		if !isFixed {
			return false
		}
		args = append(args, arg)
	}
	// A space inside an argument must not pass for the end of one.
	joined := strings.ReplaceAll(strings.ReplaceAll(strings.Join(args, "\x00"), " ", "_"), "\x00", " ")
	changing, reading := changingArguments[name], readingUses[name]
	switch {
	case toolchains[name] && joined == "--version":
		return true
	case name == "xargs":
		rest := dropXargsFlags(args)
		return len(rest) > 0 && plainReaders[rest[0]]
	case changing != nil && slices.ContainsFunc(args, changing.MatchString):
		return false
	case reading != nil:
		return reading.MatchString(joined)
	}
	return changing != nil
}

func dropXargsFlags(args []string) []string {
	for len(args) > 0 && slices.Contains([]string{"-0", "-r", "-n1", "-I{}"}, args[0]) {
		args = args[1:]
	}
	return args
}

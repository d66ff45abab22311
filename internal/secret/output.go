package secret

import (
	"regexp"
	"slices"
	"strings"
)

var (
	pathInCommand = regexp.MustCompile(`[\w./@~+-]+`)
	// envInCode ends as a file of variables does.
	envInCode = regexp.MustCompile(`^(process|import\.meta|Deno|Bun|os)\.env\b`)
	// writes finds what usually puts a command's own text into a file.
	writes = regexp.MustCompile(`(^|[^0-9&])>|<<|\b(tee|sed|perl|python3?|node)\b`)
	// foundIn is the start of a line in which grep names a file: "path:" for a match, or "path-12-" for its context.
	foundIn = regexp.MustCompile(`^([^\s:]+?)(:|-\d+-)`)
)

// NamesFile reports whether a word of a command, or a path or a glob, is a file of secrets.
func NamesFile(command string) bool {
	return slices.ContainsFunc(pathInCommand.FindAllString(command, -1), func(word string) bool {
		return strings.ContainsAny(word, "._/") && !envInCode.MatchString(word) && IsFile(word) || word == "kubeconfig"
	})
}

// MayWriteFile reports whether a command names a file of secrets and may hold what goes into it.
func MayWriteFile(command string) bool { return writes.MatchString(command) && NamesFile(command) }

// WithoutFileLines takes out of a program's output the lines that a search or a diff shows of files of secrets.
// It reports whether there were any.
func WithoutFileLines(output string) (string, bool) {
	const maxPath = 300
	var kept strings.Builder
	inSecretDiff, found := false, false
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "diff -") {
			inSecretDiff = NamesFile(line)
		} else if inSecretDiff {
			found = true
			continue
		} else if start := foundIn.FindStringSubmatch(line[:min(len(line), maxPath)]); start != nil && NamesFile(start[1]) {
			line, found = start[0]+"…\n", true
		}
		kept.WriteString(line)
	}
	return kept.String(), found
}

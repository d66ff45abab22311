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
	// afterPath is what grep puts after a file's name: ":" for a match, and "-12-" or "-" for its context.
	// A bare hyphen counts only before an assignment, so that a name such as .env-old stays whole.
	afterPath = regexp.MustCompile(`^(:|-\d+-|-.*[=:])`)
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
	var kept strings.Builder
	inSecretDiff, found := false, false
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "diff -") {
			inSecretDiff = NamesFile(line)
		} else if inSecretDiff {
			found = true
			continue
		} else if end := endOfSecretPath(line); end > 0 {
			line, found = line[:end+1]+"…\n", true
		}
		kept.WriteString(line)
	}
	return kept.String(), found
}

// endOfSecretPath returns where the name of a file of secrets ends at the start of a line from grep, or 0.
// It tries each hyphen up to the first colon, since a folder may be called app-2-old.
func endOfSecretPath(line string) int {
	const maxPath = 300
	line = line[:min(len(line), maxPath)]
	for at, char := range line {
		if char != ':' && char != '-' {
			continue
		}
		name, rest := line[:at], line[at:]
		isSentence := strings.Contains(name, " ") && strings.HasPrefix(rest, ": ") // such as "Cannot read .env: denied"
		if !isSentence && NamesFile(name[strings.LastIndexByte(name, ' ')+1:]) && afterPath.MatchString(rest) {
			return at
		} else if char == ':' {
			break
		}
	}
	return 0
}

package snapshot

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	ignoreFile = ".gitignore"
	// tempPrefix starts the name of a file that is still being written.
	tempPrefix = ".disclaw-unfinished-"
)

// isInternal is true of DisClaw's own entries, which a snapshot does not even list.
func isInternal(parent, name string) bool {
	return parent == "" && (name == ".disclaw" || strings.HasPrefix(name, ".disclaw-")) || strings.HasPrefix(name, tempPrefix)
}

// A rule is one line of a .gitignore.
type rule struct {
	// base is the folder of the .gitignore.
	base, glob string
	// Every match starts with head and ends with tail, which rules out most names cheaply.
	head, tail                     string
	negated, anchored, onlyFolders bool
}

// rules are those that apply in a folder. The last match counts.
type rules []rule

var (
	defaultRules = rules{}.with("", "node_modules\n.venv\n__pycache__")
	// Braces mean nothing to git. Escapes that are there already stay as they are.
	plainBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`)
)

// with adds the lines of the .gitignore in the folder base.
func (r rules) with(base, text string) rules {
	r = slices.Clip(r)
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		next := rule{base: base}
		glob, next.negated = strings.CutPrefix(glob, "!")
		glob, next.onlyFolders = strings.CutSuffix(glob, "/")
		next.anchored = strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") {
			glob += "/*" // What is inside, and not the folder itself.
		}
		glob = plainBraces.Replace(strings.TrimPrefix(glob, "/"))
		if glob == "" || line[0] == '#' || len(glob) > maxRuleBytes || !doublestar.ValidatePattern(glob) {
			continue
		}
		next.glob, next.head = glob, glob[:strings.IndexAny(glob+"*", `*?[\`)]
		next.tail = glob[strings.LastIndexAny(glob, `*?]\/`)+1:]
		r = append(r, next)
	}
	return r
}

func (r rules) ignore(path, name string, isFolder bool) bool {
	if strings.EqualFold(name, ".git") {
		return true
	}
	for i := len(r) - 1; i >= 0; i-- {
		rule, subject := &r[i], name
		if rule.onlyFolders && !isFolder {
			continue
		}
		if rule.anchored {
			subject = strings.TrimPrefix(path[len(rule.base):], "/")
		}
		if strings.HasPrefix(subject, rule.head) && strings.HasSuffix(subject, rule.tail) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated
		}
	}
	return false
}

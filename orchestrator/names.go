package orchestrator

import (
	"regexp"
	"strings"
)

const longestName = 31

var (
	namePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{1,30}$`)
	// Windows takes these for devices, so no folder can have such a name there.
	deviceNames = regexp.MustCompile(`^(con|prn|aux|nul|com[0-9]|lpt[0-9])$`)
)

// cleanName returns the name as it is stored. Every valid name is one plain element of a path,
// on every system.
func cleanName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if !namePattern.MatchString(name) {
		return "", Problemf("That name will not do. Use 2 to %d letters (a-z), digits and hyphens, "+
			"starting with a letter or digit, such as `code-helper`.", longestName)
	}
	if deviceNames.MatchString(name) {
		return "", Problemf("`%s` cannot be a folder's name on Windows. Try `%[1]s-agent`.", name)
	}
	return name, nil
}

// displayName turns "code-helper" into "Code Helper".
func displayName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '-' })
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, " ")
}

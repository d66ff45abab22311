package profiles

import (
	"regexp"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/textfile"
)

// ModelFamilies are the CLI's names for the newest model of each family, the cheapest first.
var ModelFamilies = []string{"haiku", "sonnet", "opus", "fable"}

var (
	// modelName cannot be taken for a flag.
	modelName = regexp.MustCompile(`^[A-Za-z0-9][\w.:/@\[\]-]*$`)
	// familyWord finds the word that names the family, in an alias or in one of Anthropic's ids.
	familyWord = regexp.MustCompile(`^([a-z]+)(?:\[1m\])?$|(?:^|[./])claude-(?:\d-)*([a-z]+)`)
)

// CheckModel returns what to write in place of a name that cannot be a model's, or else "". It refuses
// only what is one slip away from a known name, since an operator's own upstream may serve any other.
func CheckModel(name string) (fix string) {
	if len(name) > 200 || !modelName.MatchString(name) {
		return "Write sonnet, opus, haiku or a model's full id."
	}
	word, known := familyOf(name), append(slices.Clone(ModelFamilies), "mythos", "opusplan", "default")
	if slices.Contains(known, word) {
		return ""
	}
	for _, meant := range known {
		if isOneSlip(word, meant) {
			return "Did you mean " + strings.Replace(strings.ToLower(name), word, meant, 1) + "?"
		}
	}
	return ""
}

// isOneSlip reports whether a word has one letter wrong, missing or too many, or two swapped.
func isOneSlip(word, meant string) bool {
	_, edits := textfile.Nearest(word, []string{meant})
	letters := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
	return edits == 1 || edits == 2 && slices.Equal(letters(word), letters(meant))
}

func familyOf(name string) string {
	if match := familyWord.FindStringSubmatch(strings.ToLower(name)); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// MayCostMore is false only if a model is known to be of the same family as another, or of a cheaper one.
func MayCostMore(model, than string) bool {
	rank := func(name string) int {
		family := familyOf(name)
		if family == "default" || family == "opusplan" {
			family = "opus"
		}
		return slices.Index(ModelFamilies, family)
	}
	return model != than && (rank(model) < 0 || rank(model) > rank(than))
}

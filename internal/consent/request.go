package consent

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/disclaw/disclaw/internal/guard"
)

// longestQuestion is in UTF-16 units, and is under the length at which a question is cut.
const longestQuestion = 1650

// A request is what an admin is asked about.
type request struct {
	// subject is the command or file that has the needs, if they do not say it all.
	subject string
	needs   []guard.Need
	// forTheRun, if set, is a key under which the answer holds until the run ends.
	forTheRun string
}

// text words the question. The subject may be shortened, but never the list of needs, since
// that is what an admin agrees to.
func (r request) text(agent string) (text string, fits bool) {
	const leastSubject = 200
	lines := []string{fmt.Sprintf("🔐 **%s** needs consent for:", agent)}
	for _, need := range r.needs {
		lines = append(lines, "- "+visible(strings.ReplaceAll(need.Covers, "\n", " ")))
	}
	head := strings.Join(lines, "\n")
	room := longestQuestion - len(utf16.Encode([]rune(head)))
	if r.subject != "" {
		head += "\n" + block(r.subject, room)
	}
	return head, room >= leastSubject
}

func (r request) hint() string {
	const always = "“Always allow” covers exactly what is listed, for this agent."
	if r.forTheRun != "" {
		return "“Allow once” lasts for this message. " + always
	}
	return always
}

// block fences text in at most room units, and says so if its middle had to go.
func block(text string, room int) string {
	const frame = 60
	// A look-alike, since no escape keeps three backticks from ending a fence.
	units := utf16.Encode([]rune(strings.ReplaceAll(visible(text), "```", "ˋˋˋ")))
	text = string(utf16.Decode(units))
	if half := max(room-frame, 0) / 2; len(units) > 2*half {
		text = fmt.Sprintf("%s\n[%d characters not shown]\n%s",
			string(utf16.Decode(units[:half])), len(units)-2*half, string(utf16.Decode(units[len(units)-half:])))
	}
	return "```\n" + text + "\n```"
}

func code(text string) string { return "`" + strings.ReplaceAll(text, "`", "ˋ") + "`" }

// visible shows the characters that could hide or reorder what an admin reads.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

package consent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// maxQuestionLength is in UTF-16 units, and is under the length at which a question is cut.
const maxQuestionLength = 1650

const maxRequesterLength = 200

// A request is what an admin is asked about.
type request struct {
	// subject is the command, file or commits to show below the needs. It may be empty.
	subject string
	needs   []guard.Need
	// runKey, if set, is a key under which the answer holds until the run ends.
	runKey string
	// alwaysHint, if set, says what “Always allow” covers.
	alwaysHint string
	// onceHint, if set, says what more is allowed along with a need that no approval covers.
	onceHint string
}

// text words the question. The subject may be shortened, but never the list of needs, since
// that is what an admin agrees to.
func (r request) text(agent string, requester store.Requester) (text string, fits bool) {
	const minSubjectLength = 200
	lines := []string{fmt.Sprintf("🔐 **%s** needs consent for:", agent)}
	for _, need := range r.needs {
		lines = append(lines, "- "+notice.Visible(strings.ReplaceAll(need.Description, "\n", " ")))
	}
	lines = append(lines, "Asked by "+notice.Code(notice.Clip(requester.String(), maxRequesterLength)))
	head := strings.Join(lines, "\n")
	limit := maxQuestionLength - notice.Length(head)
	if r.subject != "" {
		head += "\n" + notice.CodeBlock(shortenMiddle(notice.Visible(r.subject), limit))
	}
	return head, limit >= minSubjectLength
}

// choices returns the question's options, and the hint that says what they cover.
func (r request) choices() (options []orchestrator.Option, hint string) {
	if r.onceHint != "" {
		return []orchestrator.Option{allowForTask, deny}, r.onceHint
	}
	if slices.ContainsFunc(r.needs, func(need guard.Need) bool { return need.Once }) {
		return []orchestrator.Option{allowOnce, deny}, "This needs consent every time."
	}
	hint = cmp.Or(r.alwaysHint, "“Always allow” covers exactly what is listed, for this agent.")
	if r.runKey != "" {
		hint = "“Allow once” lasts for this message. " + hint
	}
	return []orchestrator.Option{allowOnce, allowAlways, deny}, hint
}

// shortenMiddle cuts out the middle of a text that would not fit a code block of limit UTF-16 units.
func shortenMiddle(text string, limit int) string {
	const overhead = 60 // the block's backticks, and the line that marks the cut
	units, half := utf16.Encode([]rune(text)), max(limit-overhead, 0)/2
	if len(units) <= 2*half {
		return text
	}
	return fmt.Sprintf("%s\n[%d characters not shown]\n%s",
		string(utf16.Decode(units[:half])), len(units)-2*half, string(utf16.Decode(units[len(units)-half:])))
}

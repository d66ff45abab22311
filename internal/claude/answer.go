package claude

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/disclaw/disclaw/store"
)

const (
	// maxAnswerBytes is just above what a turn keeps, so that the turn sees the cut and marks it.
	maxAnswerBytes = store.MaxSaid + 2*utf8.UTFMax
	// maxRetractable is how many of the latest messages can be taken back. The CLI takes back one response.
	maxRetractable = 200
	// syntheticModel marks the CLI's own words, such as an error, in a message of the model's.
	syntheticModel = "<synthetic>"
	blockBreak     = "\n\n"
)

// answerText is all that the top-level agent has said. A block arrives twice: in pieces, as a
// draft, and then whole, unless its request fails and is tried again.
type answerText struct {
	text strings.Builder
	// draftFrom is where the draft begins, and lastFrom where the text after the last tool call does.
	draftFrom, lastFrom int
	retractable         []span
	// earlier holds the answers of the turns before this one.
	earlier string
}

// A span is where one of the CLI's messages stands in the text.
type span struct {
	uuid     string
	from, to int
}

// handle takes in one event and reports whether the text has changed.
func (a *answerText) handle(e event) bool {
	if e.Parent != "" {
		return false
	}
	before := a.text.String()
	a.retract(slices.Concat(e.Supersedes, e.Retracted))
	switch {
	case e.Type == "stream_event" && e.Stream.Type == "content_block_delta":
		a.draft(e.Stream.Delta.Text)
	case e.Type == "stream_event" && e.Stream.Type == "content_block_start", e.Subtype == "api_retry", e.Message.Model == syntheticModel:
		a.replaceDraft("")
	case e.Type == "assistant":
		a.commit(e)
	}
	return a.text.String() != before
}

func (a *answerText) commit(e event) {
	from := a.draftFrom
	for _, block := range e.Message.Content {
		isUpdate := block.Type == "thinking" && e.ThinkingDisplay == "updates"
		if isUpdate {
			block.Text = strings.TrimSpace(block.Thinking)
		}
		a.replaceDraft(block.Text)
		if block.Type == "tool_use" || isUpdate && a.lastFrom == a.draftFrom {
			a.lastFrom = a.text.Len()
		}
		a.draftFrom = a.text.Len()
	}
	a.replaceDraft("")
	if a.draftFrom > from && len(e.UUID) <= maxIDBytes {
		a.retractable = append(a.retractable[max(0, len(a.retractable)+1-maxRetractable):], span{e.UUID, from, a.draftFrom})
	}
}

// retract cuts messages out of the text. One that is unknown, or gone already, is passed over.
func (a *answerText) retract(uuids []string) {
	for i := len(a.retractable) - 1; i >= 0 && len(uuids) > 0; i-- {
		gone, said := a.retractable[i], a.text.String()
		if !slices.Contains(uuids, gone.uuid) {
			continue
		}
		if gone.from == 0 && strings.HasPrefix(said[gone.to:], blockBreak) {
			gone.to += len(blockBreak)
		}
		a.text.Reset()
		a.text.WriteString(said[:gone.from] + said[gone.to:])
		moved := func(at int) int { return max(min(at, gone.from), at-(gone.to-gone.from)) }
		a.draftFrom, a.lastFrom = moved(a.draftFrom), moved(a.lastFrom)
		a.retractable = slices.Delete(a.retractable, i, i+1)
		for j, later := range a.retractable[i:] {
			a.retractable[i+j] = span{later.uuid, moved(later.from), moved(later.to)}
		}
	}
}

func (a *answerText) draft(piece string) {
	if piece != "" && a.draftFrom > 0 && a.text.Len() == a.draftFrom {
		piece = blockBreak + piece
	}
	a.text.WriteString(clip(piece, maxAnswerBytes-a.text.Len()))
}

// replaceDraft copies the text only if the draft differs, which is rare.
func (a *answerText) replaceDraft(whole string) {
	said := a.text.String()
	drafted := said[a.draftFrom:]
	if a.draftFrom > 0 {
		drafted = strings.TrimPrefix(drafted, blockBreak)
	}
	if rest, continues := strings.CutPrefix(whole, drafted); continues {
		a.draft(rest)
		return
	}
	a.text.Reset()
	a.text.WriteString(said[:a.draftFrom])
	a.draft(whole)
}

// last is all that was said since the last tool call. The CLI's result, which runs blocks
// together and holds only the last message, stands in when that is missing or was cut.
func (a *answerText) last(result string) string {
	closing := strings.TrimPrefix(a.text.String()[a.lastFrom:a.draftFrom], blockBreak)
	if closing != "" && a.draftFrom < maxAnswerBytes-utf8.UTFMax {
		return closing
	}
	return result
}

// endTurn closes a turn, and returns the answers of all turns so far. Steering can add turns.
func (a *answerText) endTurn(result string) string {
	a.earlier = strings.Trim(clip(a.earlier, maxAnswerBytes)+blockBreak+a.last(result), "\n")
	a.lastFrom = a.draftFrom
	return a.earlier
}

// clip cuts text to at most limit bytes, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// OneLine fits text on a line of about limit bytes. Every cut ends in "…", by which the Host knows
// that it may have split a secret.
func OneLine(text string, limit int) string {
	line := strings.Join(strings.Fields(clip(text, 4*limit)), " ")
	if len(line) > limit || len(text) > 4*limit {
		return clip(line, limit) + "…"
	}
	return line
}

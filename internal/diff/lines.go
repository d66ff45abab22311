package diff

import (
	"fmt"
	"iter"
	"strings"
)

// The kinds of line. A Hunk line stands before each hunk, and has the numbers at which that starts.
const (
	Hunk    = "hunk"
	Context = "context"
	Removed = "removed"
)

// How a line ends.
const (
	LF        = "LF"
	CRLF      = "CRLF"
	NoNewline = "none"
)

// A Line is one row of a file's diff.
type Line struct {
	// Kind is Hunk, Context, Added or Removed.
	Kind string
	// A number is 0 on the side that lacks the line.
	Old, New     int
	Text, Ending string
}

// Lines reads the hunks. It skips what is no line of a hunk.
func (f File) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var before, after int
		for rest := f.Patch; rest != ""; {
			var text string
			if text, rest, _ = strings.Cut(rest, "\n"); text == "" {
				continue
			}
			line := Line{Text: text[1:], Ending: LF}
			if strings.HasPrefix(rest, `\`) {
				line.Ending = NoNewline
			} else if trimmed, ok := strings.CutSuffix(line.Text, "\r"); ok {
				line.Text, line.Ending = trimmed, CRLF
			}
			switch text[0] {
			case '@':
				_, second, _ := strings.Cut(text, " +")
				_, _ = fmt.Sscanf(text, "@@ -%d", &before) // A bad header only spoils the numbers.
				_, _ = fmt.Sscanf(second, "%d", &after)
				line = Line{Kind: Hunk, Old: before, New: after}
			case ' ':
				line.Kind, line.Old, line.New = Context, before, after
				before, after = before+1, after+1
			case '-':
				line.Kind, line.Old = Removed, before
				before++
			case '+':
				line.Kind, line.New = Added, after
				after++
			default:
				continue
			}
			if !yield(line) {
				return
			}
		}
	}
}

package render

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// maxLine bounds a line that is rewritten, since some lines take the parser quadratic time.
	maxLine = 4000
	// maxParsed bounds the bytes of one text that reach the parser. It is many posts' worth.
	maxParsed = 64 << 10

	rule = "────────────"
)

var (
	// container matches the quote signs, indentation and list marker that begin a line.
	container   = regexp.MustCompile(`^[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?`)
	ruleLine    = regexp.MustCompile(`^ {0,3}(?:(?:- *){3,}|(?:\* *){3,}|(?:_ *){3,})$`)
	deepHeading = regexp.MustCompile(`^#{4,6}[ \t]+(\S.*?)(?:[ \t]+#+)?[ \t]*$`)
	taskBoxes   = map[string]string{"[ ] ": "⬜ ", "[x] ": "✅ ", "[X] ": "✅ "}
)

// A rewriter replaces the Markdown that Discord would show raw. It goes by lines and not by a
// whole document's tree, so that half-written text cannot change what came before it.
type rewriter struct {
	out    strings.Builder
	parsed int
}

// readable rewrites tables, deep headings, rules, images, links to files, task boxes and simple HTML.
// Code, all other text, and whatever lies beyond the limits above stay as they are, byte for byte.
func readable(text string) string {
	var (
		r      rewriter
		open   fence
		nested bool // the open block began in a quote or after a list marker
	)
	r.out.Grow(len(text))
	for lines := slices.Collect(strings.Lines(text)); len(lines) > 0; {
		line, used := lines[0], 1
		lead, body := cutContainer(line)
		switch {
		case open.isOpen():
			if !nested {
				body = line
			}
			open = open.after(body)
			r.out.WriteString(line)
		case open.after(body).isOpen():
			open, nested = open.after(body), !isBlank(lead)
			r.out.WriteString(line)
		case len(line) > maxLine:
			r.out.WriteString(line)
		default:
			if used = r.table(lines); used == 0 {
				used = 1
				r.line(lead, body)
			}
		}
		lines = lines[used:]
	}
	return r.out.String()
}

func (r *rewriter) line(lead, body string) {
	body, ending := cutEnding(body)
	if strings.ContainsAny(body, "-*_") && ruleLine.MatchString(lead+body) {
		r.out.WriteString(rule + ending)
		return
	}
	if isItem := strings.Trim(lead, " \t>") != ""; isItem && len(body) >= 4 && taskBoxes[body[:4]] != "" {
		body = taskBoxes[body[:4]] + body[4:]
	}
	body = r.inline(body, "\n"+lead[:strings.LastIndex(lead, "> ")+1]+indentUnder(lead))
	if found := deepHeading.FindStringSubmatch(body); found != nil && !strings.Contains(lead, "    ") {
		body = bold(found[1])
	}
	r.out.WriteString(lead + body + ending)
}

// afford reports whether so many more bytes may be parsed, and counts them if so.
func (r *rewriter) afford(bytes int) bool {
	if r.parsed+bytes > maxParsed {
		return false
	}
	r.parsed += bytes
	return true
}

// indentUnder gives the spaces that keep a further line within the list item that lead begins.
func indentUnder(lead string) string {
	return strings.Repeat(" ", min(len(lead)-strings.LastIndex(lead, "> ")-1, 8))
}

func cutContainer(line string) (lead, body string) {
	const deepest = 40
	if strings.IndexByte(" \t>-*+0123456789", line[0]) >= 0 {
		lead = container.FindString(line[:min(len(line), deepest)])
	}
	return lead, line[len(lead):]
}

func cutEnding(line string) (body, ending string) {
	body = strings.TrimRight(line, "\r\n")
	return body, line[len(body):]
}

// bold leaves alone a text that has bold of its own, which a second pair of signs would undo.
func bold(text string) string {
	if text == "" || strings.Contains(text, "**") {
		return text
	}
	return "**" + text + "**"
}

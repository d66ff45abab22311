package simpage

import (
	"cmp"
	"fmt"
	"html"
	"html/template"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A painter draws only the Markdown that Discord draws, so that all else shows raw, as it would
// there. A CommonMark library would hide that fault.
type painter struct {
	now time.Time
	// names holds those of people and channels by id.
	names map[string]string
}

var (
	codeBlock = regexp.MustCompile("(?s)\n?```(?:[\\w+#.-]*\n)?(.+?)\n?```\n?")

	lineForms = []struct {
		start       *regexp.Regexp
		open, close string
	}{
		{regexp.MustCompile(`^-# `), `<div class="subtext">`, "</div>"},
		{regexp.MustCompile(`^# `), "<h1>", "</h1>"},
		{regexp.MustCompile(`^## `), "<h2>", "</h2>"},
		{regexp.MustCompile(`^### `), "<h3>", "</h3>"},
		{regexp.MustCompile(`^[-*] `), `<div class="item">`, "</div>"},
		{regexp.MustCompile(`^ +[-*] `), `<div class="item inner">`, "</div>"},
	}

	span = regexp.MustCompile(strings.Join([]string{
		`\\(?P<escaped>[[:punct:]])`, "``(?P<code>.+?)``", "`(?P<code>[^`]+)`",
		`<(?P<mention>(?:@[!&]?|#)\d+)>`, `</(?P<command>[\w -]+):\d+>`, `<t:(?P<time>\d+(?::[a-zA-Z])?)>`,
		`\[(?P<link>[^\]]+)\]\(<?https?://[^)\s]+\)`, `<(?P<address>https?://[^>\s]+)>`, `(?P<address>https?://[^<\s]+)`,
		`\*\*(?P<b>.+?\*?)\*\*`, `__(?P<u>.+?)__`, `~~(?P<s>.+?)~~`, `\|\|(?P<spoiler>.+?)\|\|`,
		`\*(?P<i>[^*\s][^*]*)\*`, `\b_(?P<i>[^_]+)_\b`,
	}, "|"))
)

func (p painter) message(text string, edited bool) template.HTML {
	var out strings.Builder
	done := 0
	for _, at := range codeBlock.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(p.lines(text[done:at[0]], "") + "<pre>" + html.EscapeString(text[at[2]:at[3]]) + "</pre>")
		done = at[1]
	}
	suffix := ""
	if edited {
		suffix = ` <small class="edited">(edited)</small>`
	}
	return template.HTML(out.String() + p.lines(text[done:], suffix))
}

// lines puts suffix, which is HTML, at the end of the last line.
func (p painter) lines(text, suffix string) string {
	if text == "" {
		return suffix
	}
	var out strings.Builder
	lines := strings.Split(text, "\n")
	for _, line := range lines[:len(lines)-1] {
		out.WriteString(p.line(line, ""))
	}
	return out.String() + p.line(lines[len(lines)-1], suffix)
}

func (p painter) line(line, suffix string) string {
	if quoted, ok := strings.CutPrefix(line, "> "); ok {
		return "<blockquote>" + p.line(quoted, suffix) + "</blockquote>"
	}
	for _, form := range lineForms {
		if start := form.start.FindString(line); start != "" {
			return form.open + p.spans(line[len(start):]) + suffix + form.close
		}
	}
	return `<div class="line">` + p.spans(line) + suffix + "</div>"
}

func (p painter) spans(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range span.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(html.EscapeString(text[done:at[0]]))
		for group, kind := range span.SubexpNames() {
			if kind != "" && at[2*group] >= 0 {
				out.WriteString(p.span(kind, text[at[2*group]:at[2*group+1]]))
			}
		}
		done = at[1]
	}
	return out.String() + html.EscapeString(text[done:])
}

func (p painter) span(kind, text string) string {
	classed := func(class, text string) string {
		return `<span class="` + class + `">` + html.EscapeString(text) + "</span>"
	}
	switch kind {
	case "escaped":
		return html.EscapeString(text)
	case "code":
		return "<code>" + html.EscapeString(text) + "</code>"
	case "mention":
		return classed("mention", text[:1]+cmp.Or(p.names[strings.TrimLeft(text, "@!&#")], "unknown"))
	case "command":
		return classed("mention", "/"+text)
	case "time":
		return p.moment(text)
	case "link", "address":
		return classed("link", text)
	case "spoiler":
		return classed("spoiler", text)
	default:
		return "<" + kind + ">" + p.spans(text) + "</" + kind + ">"
	}
}

// moment draws a timestamp such as "1700000000:R".
func (p painter) moment(text string) string {
	digits, style, _ := strings.Cut(text, ":")
	seconds, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return html.EscapeString("<t:" + text + ">")
	}
	at := time.Unix(seconds, 0)
	if style != "R" {
		layouts := map[string]string{"t": "15:04", "T": "15:04:05", "d": "02/01/2006", "D": "2 January 2006"}
		return at.Format(cmp.Or(layouts[style], "2 January 2006 15:04"))
	}
	away, unit, name := at.Sub(p.now).Abs(), time.Second, "second"
	for longer, longerName := range map[time.Duration]string{time.Minute: "minute", time.Hour: "hour", 24 * time.Hour: "day"} {
		if away >= longer && longer > unit {
			unit, name = longer, longerName
		}
	}
	count := away.Round(unit) / unit
	if count != 1 {
		name += "s"
	}
	if at.After(p.now) {
		return fmt.Sprintf("in %d %s", count, name)
	}
	return fmt.Sprintf("%d %s ago", count, name)
}

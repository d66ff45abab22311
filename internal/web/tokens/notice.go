package tokens

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
)

// A placeholder stands for a typed value while the Markdown around it is parsed. Its characters
// are for private use, and so count as letters do.
const placeholderStart, placeholderEnd = "\ue000", "\ue001"

var placeholder = regexp.MustCompile(placeholderStart + `(\d+)` + placeholderEnd)

// A value is a typed span of a notice, as a node and as the text that stands for it in code.
type value struct {
	node Node
	text string
}

var timeStyles = map[notice.SpanType]string{notice.AtSpan: "f", notice.OnSpan: "F", notice.InSpan: "R", notice.AtAndInSpan: "f"}

// Notice returns the blocks of a notice. Its typed values never reach the parser, so they are shown exactly.
func Notice(ctx context.Context, n notice.Notice, zone *time.Location, names Names) []Node {
	c := &converter{names: names}
	hold := func(node Node, text string) string {
		c.values = append(c.values, value{node, text})
		return fmt.Sprint(placeholderStart, len(c.values)-1, placeholderEnd)
	}
	itself := hold(Node{Type: Text, Text: placeholderStart}, placeholderStart)
	c.source = []byte(n.Words(func(span notice.Span) string {
		switch span.Type {
		case notice.MarkdownSpan:
			return strings.ReplaceAll(span.Text, placeholderStart, itself)
		case notice.TextSpan:
			return hold(Node{Type: Text, Text: span.Text}, span.Text)
		case notice.ChannelSpan:
			return hold(names.node(Channel, span.Text), span.Plain(zone))
		case notice.CommandSpan:
			return hold(Node{Type: CodeSpan, Text: "/" + span.Text}, "/"+span.Text)
		default:
			return hold(Node{Type: Time, Text: timeStyles[span.Type], Time: span.Time}, span.Plain(zone))
		}
	}))
	return c.document(ctx)
}

// withValues makes nodes of text that may hold placeholders.
func (c *converter) withValues(text string, between func(string) []Node) []Node {
	if c.values == nil {
		return between(text)
	}
	return split(text, placeholder, -1, between, func(groups []string) Node { return c.valueOf(groups[0]).node })
}

// exact replaces the placeholders in code or in an address.
func (c *converter) exact(text string) string {
	if c.values == nil {
		return text
	}
	return placeholder.ReplaceAllStringFunc(text, func(match string) string { return c.valueOf(match).text })
}

func (c *converter) valueOf(placeholder string) value {
	index, _ := strconv.Atoi(strings.Trim(placeholder, placeholderStart+placeholderEnd)) // Notice wrote it
	return c.values[index]
}

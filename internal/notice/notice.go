// Package notice holds what DisClaw itself tells people: why a message waits, why it was refused, what
// a command did. A Notice keeps times, channels, commands and untrusted text as typed values, and each
// surface words those in its own way: discord/render for Discord, and Plain for everything else.
package notice

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"
)

// A Notice is also an error, which is shown to the person who caused it.
type Notice struct {
	Kind  Kind   `json:"kind,omitempty"`
	Spans []Span `json:"spans,omitempty"`
}

// Kind says what a notice means for a message. A chat shows it as a sign, and as the message's reaction.
type Kind string

// The kinds of Notice. Most have none.
const (
	Waiting   Kind = "waiting"
	Stopped   Kind = "stopped"
	Failed    Kind = "failed"
	Throttled Kind = "throttled"
	TooLong   Kind = "too_long"
)

// A Span is one piece of a notice.
type Span struct {
	Type SpanType  `json:"type,omitempty"`
	Text string    `json:"text,omitempty"`
	Time time.Time `json:"time,omitzero"`
}

// SpanType names the function that made a Span.
type SpanType string

// The types of Span.
const (
	MarkdownSpan SpanType = ""
	TextSpan     SpanType = "text"
	ChannelSpan  SpanType = "channel"
	CommandSpan  SpanType = "command"
	AtSpan       SpanType = "at"
	OnSpan       SpanType = "on"
	InSpan       SpanType = "in"
	AtAndInSpan  SpanType = "at_and_in"
)

func of(span Span) Notice { return Notice{Spans: []Span{span}} }

// Markdown is text that is shown with its formatting.
func Markdown(text string) Notice {
	if text == "" {
		return Notice{}
	}
	return of(Span{Text: text})
}

// Text is one line that a person or an agent chose, such as a name. It is shown exactly as it is.
func Text(line string) Notice { return of(Span{Type: TextSpan, Text: line}) }

// Channel refers to a channel or a thread by its id.
func Channel(id string) Notice { return of(Span{Type: ChannelSpan, Text: id}) }

// Command refers to a slash command, with any options, such as "access grant".
func Command(name string) Notice { return of(Span{Type: CommandSpan, Text: name}) }

// At is a date with its time of day.
func At(t time.Time) Notice { return of(Span{Type: AtSpan, Time: t}) }

// On is At with the day of the week.
func On(t time.Time) Notice { return of(Span{Type: OnSpan, Time: t}) }

// In is a time as seen from now, such as "in 2 hours" or "3 days ago".
func In(t time.Time) Notice { return of(Span{Type: InSpan, Time: t}) }

// AtAndIn is At, followed by In where a surface can keep that up to date.
func AtAndIn(t time.Time) Notice { return of(Span{Type: AtAndInSpan, Time: t}) }

// The commands that the orchestrator points people to.
var (
	GrantAccess     = Command("access grant")
	ListAccess      = Command("access list")
	ConfigureAgent  = Command("agent-config")
	NewPrivateAgent = Command("new-agent private:true")
)

var verb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)

// New formats Markdown as fmt.Sprintf does, except that an argument which is a Notice keeps its spans.
func New(format string, args ...any) (n Notice) {
	verbs := verb.FindAllString(format, -1)
	for i, literal := range verb.Split(format, -1) {
		n = n.add(Markdown(literal))
		switch {
		case i >= len(verbs):
		case verbs[i] == "%%" || len(args) == 0:
			n = n.add(Markdown(fmt.Sprintf(verbs[i], args[:0]...)))
		default:
			value, isNotice := args[0].(Notice)
			if !isNotice {
				value = Markdown(fmt.Sprintf(verbs[i], args[0]))
			}
			n, args = n.add(value), args[1:]
		}
	}
	return n
}

// Join puts a separator between those of the notices that say something.
func Join(separator string, notices ...Notice) (n Notice) {
	for _, next := range notices {
		if !n.IsEmpty() && !next.IsEmpty() {
			n = n.add(Markdown(separator))
		}
		n = n.add(next)
	}
	return n
}

// add joins neighbouring Markdown, so that a secret or a pair of marks is never split between spans.
func (n Notice) add(more Notice) Notice {
	for _, span := range more.Spans {
		if last := len(n.Spans) - 1; last >= 0 && span.Type == MarkdownSpan && n.Spans[last].Type == MarkdownSpan {
			n.Spans[last].Text += span.Text
		} else {
			n.Spans = append(n.Spans, span)
		}
	}
	return n
}

// WithKind returns the notice with a kind.
func (n Notice) WithKind(kind Kind) Notice { return Notice{Kind: kind, Spans: n.Spans} }

// IsEmpty reports whether the notice has no words. It may still have a kind.
func (n Notice) IsEmpty() bool { return len(n.Spans) == 0 }

// Or returns other in place of an empty notice.
func (n Notice) Or(other Notice) Notice {
	if n.IsEmpty() {
		return other
	}
	return n
}

// MapText returns a copy with change applied to the Markdown and the untrusted text.
func (n Notice) MapText(change func(string) string) Notice {
	mapped := Notice{Kind: n.Kind}
	for _, span := range n.Spans {
		if span.Type == MarkdownSpan || span.Type == TextSpan {
			span.Text = change(span.Text)
		}
		mapped.Spans = append(mapped.Spans, span)
	}
	return mapped
}

// Words joins the spans as a surface words them.
func (n Notice) Words(word func(Span) string) string {
	var text strings.Builder
	for _, span := range n.Spans {
		text.WriteString(word(span))
	}
	return text.String()
}

var (
	// formatting matches code and the stars of a glob too, so that nothing is found inside them.
	formatting  = regexp.MustCompile("\\\\[[:punct:]]|`[^`\n]+`|/\\*\\*|\\*\\*/| \\*\\* |\\*\\*")
	leadingSign = regexp.MustCompile(`^[\p{So}\x{FE0F}]+ `)
)

// Plain words the notice for a terminal, the API or the model.
func (n Notice) Plain(zone *time.Location) string {
	return leadingSign.ReplaceAllString(n.Words(func(span Span) string {
		if span.Type != MarkdownSpan {
			return span.Plain(zone)
		}
		return formatting.ReplaceAllStringFunc(span.Text, func(mark string) string {
			if mark == "**" {
				return ""
			}
			return strings.TrimPrefix(mark, `\`)
		})
	}), "")
}

// Formatted words the notice as Markdown, with its untrusted text escaped. Mask secrets before, as escaping splits them.
func (n Notice) Formatted(zone *time.Location) string {
	return n.Words(func(span Span) string {
		if span.Type == TextSpan {
			return Escape(span.Text)
		}
		return span.Plain(zone)
	})
}

// Plain words a span without a chat's help.
func (s Span) Plain(zone *time.Location) string {
	const layout = "2006-01-02 15:04 MST"
	switch s.Type {
	case ChannelSpan:
		return "the channel " + s.Text
	case CommandSpan:
		return "`/" + s.Text + "` in Discord"
	case AtSpan, OnSpan, AtAndInSpan:
		return s.Time.In(zone).Format(layout)
	case InSpan:
		return "at " + s.Time.In(zone).Format(layout)
	default:
		return s.Text
	}
}

// Error is Plain, in UTC.
func (n Notice) Error() string { return n.Plain(time.UTC) }

// Is lets errors.Is find a notice that says the same.
func (n Notice) Is(target error) bool { return reflect.DeepEqual(n, target) }

// Notice returns n, so that it can be found among wrapped errors.
func (n Notice) Notice() Notice { return n }

// Value stores a notice as JSON text.
func (n Notice) Value() (driver.Value, error) {
	data, err := json.Marshal(n)
	return string(data), err
}

// Scan reads what Value stored.
func (n *Notice) Scan(column any) error {
	*n = Notice{}
	return json.Unmarshal(fmt.Appendf(nil, "%s", column), n)
}

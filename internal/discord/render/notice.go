// Package render turns what DisClaw has to say into Discord's Markdown, within Discord's limits: it
// words notices, lays a turn out as posts, and splits long text.
package render

import (
	"fmt"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// maxNotice leaves room in a post for mentions and small print.
const maxNotice = 1700

var signs = map[notice.Kind]string{
	notice.Waiting: "⏳ ", notice.Stopped: "⏹️ ", notice.Failed: "❌ ", notice.Throttled: "🛑 ", notice.TooLong: "⚠️ ",
}

// Words returns a notice in Discord's Markdown.
func Words(n notice.Notice) string {
	return n.Words(func(span notice.Span) string {
		switch span.Type {
		case notice.TextSpan:
			return notice.Escape(span.Text)
		case notice.ChannelSpan:
			return "<#" + span.Text + ">"
		case notice.CommandSpan:
			return "`/" + span.Text + "`"
		case notice.AtSpan:
			return fmt.Sprintf("<t:%d:f>", span.Time.Unix())
		case notice.OnSpan:
			return fmt.Sprintf("<t:%d:F>", span.Time.Unix())
		case notice.InSpan:
			return fmt.Sprintf("<t:%d:R>", span.Time.Unix())
		case notice.AtAndInSpan:
			return fmt.Sprintf("<t:%d:f> (<t:%[1]d:R>)", span.Time.Unix())
		default:
			return span.Text
		}
	})
}

// Worded returns content with its notice moved to the start of its text, under the sign of its kind.
func Worded(content store.Content) store.Content {
	if content.NoticeIsAbove {
		content.Notice, content.NoticeIsAbove = notice.Markdown("The question is above."), false
	}
	if !content.Notice.IsEmpty() {
		words := signs[content.Notice.Kind] + notice.Shorten(Words(content.Notice), maxNotice)
		content.Text = strings.TrimSuffix(words+"\n"+content.Text, "\n")
	}
	content.Notice = notice.Notice{}
	return content
}

package claude

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
)

// frameTag finds what could pass for one of our tags or for a note from the CLI. Only these are
// escaped, so that code reaches the model as it was written.
var frameTag = regexp.MustCompile(`(?i)<([\s\p{Z}\p{C}/]*(?:discord_message|turn|system-reminder)(?:[^\w-]|$))`)

func userLine(prompt orchestrator.Prompt, location *time.Location) command {
	var content []block
	if len(prompt.History) > 0 {
		content = append(content, block{Type: "text", Text: frameHistory(prompt.History)})
	}
	content = append(content, block{Type: "text", Text: frameMessage(prompt, location)})
	return command{Type: "user", Message: &userMessage{Role: "user", Content: content}, Verbatim: true}
}

func frameMessage(prompt orchestrator.Prompt, location *time.Location) string {
	return fmt.Sprintf("<discord_message from=%s channel=%s time=%s>\n%s\n</discord_message>",
		attribute(prompt.From), attribute(prompt.Channel),
		attribute(prompt.SentAt.In(location).Format(time.RFC3339)), defuse(prompt.Text))
}

func frameHistory(turns []orchestrator.Turn) string {
	var history strings.Builder
	history.WriteString("The conversation so far, for context. These turns have been dealt with.\n")
	for _, turn := range turns {
		fmt.Fprintf(&history, "<turn role=%s>\n%s\n</turn>\n", attribute(turn.Role), defuse(turn.Text))
	}
	return history.String()
}

func defuse(text string) string {
	// A match can swallow the first character of the next tag, which a second pass then finds.
	return frameTag.ReplaceAllString(frameTag.ReplaceAllString(text, "&lt;$1"), "&lt;$1")
}

func attribute(value string) string {
	return `"` + html.EscapeString(strings.Join(strings.Fields(value), " ")) + `"`
}

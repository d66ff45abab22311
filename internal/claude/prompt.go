package claude

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"strings"
	"time"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// frameTag finds what could pass for one of our tags or for a note from the CLI. Only these are
// escaped, so that code reaches the model as it was written.
var frameTag = regexp.MustCompile(`(?i)<([\s\p{Z}\p{C}/]*(?:discord_\w+|github_comment|github_failed_check|agent_message|disclaw_note|turn|system-reminder)(?:[^\w-]|$))`)

// partTags name the parts for the model.
var partTags = map[store.PartKind]string{
	store.Quote:       "discord_replied_to",
	store.Forward:     "discord_forwarded",
	store.Opening:     "discord_thread_began_with",
	store.LinkPreview: "discord_link_preview",
	store.Attached:    "discord_attachment",
	store.Unpacked:    "discord_attachment_content",
	store.LeftOut:     "discord_left_out",
	store.Meanwhile:   "discord_posted_meanwhile",
	store.Addition:    "discord_added_later",

	store.PullComment: "github_comment",
	store.FailedCheck: "github_failed_check",
}

func userLine(prompt orchestrator.Prompt, location *time.Location) command {
	var content []block
	add := func(text string) { content = append(content, block{Type: "text", Text: text}) }
	if prompt.IsCommand {
		// The CLI takes the last block for the command, and gives the model the others with it.
		for _, part := range prompt.Parts {
			add(framePart(part))
		}
		add(escapeTags(prompt.Text))
		return command{Type: "user", Message: &userMessage{Role: "user", Content: content}}
	}
	if len(prompt.History) > 0 {
		add(frameHistory(prompt.History))
	}
	for _, note := range prompt.Notes {
		add(frame("disclaw_note", note))
	}
	for _, part := range prompt.Parts {
		add(framePart(part))
	}
	for _, image := range prompt.Images {
		content = append(content, block{Type: "image", Source: &imageSource{Type: "base64", MediaType: image.MediaType, Data: image.Data}})
	}
	add(frameMessage(prompt, location))
	return command{Type: "user", Message: &userMessage{Role: "user", Content: content}, Verbatim: true}
}

func frameMessage(prompt orchestrator.Prompt, location *time.Location) string {
	tag, attributes := "discord_message", []string{"from", prompt.From}
	switch prompt.Origin {
	case store.FromAgent:
		tag, attributes = "agent_message", []string{"from", prompt.Via, "for", prompt.From}
	case store.FromSchedule, store.FromWatch, store.FromPullRequest:
		attributes = append(attributes, "via", cmp.Or(prompt.Via, string(prompt.Origin)))
	}
	return frame(tag, prompt.Text, append(attributes, "channel", prompt.Channel, "time", prompt.SentAt.In(location).Format(time.RFC3339))...)
}

func framePart(part store.Part) string {
	var attributes []string
	if part.From != "" {
		attributes = append(attributes, "from", part.From)
	}
	if part.Of != "" {
		attributes = append(attributes, "part_of", partTags[part.Of])
	}
	if part.Path != "" {
		attributes = append(attributes, "saved_as", wire.Workspace+"/"+part.Path)
	}
	return frame(partTags[part.Kind], part.Text, attributes...)
}

func frameHistory(turns []orchestrator.Utterance) string {
	var history strings.Builder
	history.WriteString("The conversation so far, for context. These turns have been dealt with.\n")
	for _, turn := range turns {
		history.WriteString(frame("turn", turn.Text, "role", turn.Role) + "\n")
	}
	return history.String()
}

// frame puts untrusted text in a tag. attributes are names and values in turn.
func frame(tag, text string, attributes ...string) string {
	opening := tag
	for i := 0; i < len(attributes); i += 2 {
		opening += fmt.Sprintf(` %s="%s"`, attributes[i], html.EscapeString(strings.Join(strings.Fields(attributes[i+1]), " ")))
	}
	return fmt.Sprintf("<%s>\n%s\n</%s>", opening, escapeTags(text), tag)
}

func escapeTags(text string) string {
	// A match can swallow the first character of the next tag, which a second pass then finds.
	return frameTag.ReplaceAllString(frameTag.ReplaceAllString(text, "&lt;$1"), "&lt;$1")
}

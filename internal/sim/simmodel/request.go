package simmodel

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleSystem    = "system"

	typeText       = "text"
	typeThinking   = "thinking"
	typeToolUse    = "tool_use"
	typeToolResult = "tool_result"
)

// A Request is one call of the Messages API.
type Request struct {
	Time   time.Time   `json:"-"`
	Header http.Header `json:"-"`
	Raw    []byte      `json:"-"`

	Model     string    `json:"model"`
	MaxTokens int       `json:"max_tokens"`
	Stream    bool      `json:"stream"`
	System    Content   `json:"system"`
	Messages  []Message `json:"messages"`
	Offered   []Tool    `json:"tools"`
}

// A Message is one turn of the conversation.
type Message struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
}

// Content is a list of blocks. On the wire it may be a plain string.
type Content []Block

// A Block is a text, a call of a tool, or a tool's result.
type Block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   Content         `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	// Thinking and Signature are set on a thinking block.
	Thinking  string `json:"thinking,omitempty"`
	Signature string `json:"signature,omitempty"`
	// URL and Title are set on a search's result.
	URL   string `json:"url,omitempty"`
	Title string `json:"title,omitempty"`
	// Source is set on an image.
	Source *Image `json:"source,omitempty"`
	// Tool is set on a tool_addition, and ToolChanges on a compaction that carries some over.
	Tool        *ToolChange `json:"tool,omitempty"`
	ToolChanges Content     `json:"tool_changes,omitempty"`
}

// An Image is a picture in a request.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Images lists the pictures that people have sent, oldest first.
func (r Request) Images() (images []Image) {
	for _, message := range r.Messages {
		for _, block := range message.Content {
			if block.Source != nil {
				images = append(images, *block.Source)
			}
		}
	}
	return images
}

// A Result is what a tool gave back.
type Result struct {
	Text    string
	IsError bool
}

// UnmarshalJSON accepts both forms of content.
func (c *Content) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*c = Content{{Type: typeText}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]Block)(c))
}

// Text joins all the text in c, that of tool results included.
func (c Content) Text() string {
	var parts []string
	for _, block := range c {
		if text := block.Text + block.Content.Text(); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

// Prompt is the newest text from the person, with its frame.
func (r Request) Prompt() string {
	prompt, _ := r.splitAtPrompt()
	return prompt
}

var frame = regexp.MustCompile(`(?s)<(?:discord|agent)_message [^>]*>\n(.*)\n</(?:discord|agent)_message>`)

// Said is Prompt without its frame.
func (r Request) Said() string {
	prompt := r.Prompt()
	if match := frame.FindStringSubmatch(prompt); match != nil {
		return match[1]
	}
	return prompt
}

// Results are the tools' results since the prompt, oldest first.
func (r Request) Results() []Result {
	var results []Result
	_, since := r.splitAtPrompt()
	for _, message := range since {
		for _, block := range message.Content {
			if block.Type == typeToolResult {
				results = append(results, Result{Text: block.Content.Text(), IsError: block.IsError})
			}
		}
	}
	return results
}

// Step counts the model's turns since the prompt.
func (r Request) Step() int {
	step := 0
	_, since := r.splitAtPrompt()
	for _, message := range since {
		if message.Role == roleAssistant {
			step++
		}
	}
	return step
}

// Contains reports whether the model can read text in the system prompt or in any message.
func (r Request) Contains(text string) bool {
	return strings.Contains(r.System.Text(), text) ||
		slices.ContainsFunc(r.Messages, func(m Message) bool { return strings.Contains(m.Content.Text(), text) })
}

// cliNote matches what the CLI adds to the person's turns.
var cliNote = regexp.MustCompile(`^\s*(<system-reminder>|\[Image: )`)

func (r Request) splitAtPrompt() (prompt string, since []Message) {
	for i, message := range slices.Backward(r.Messages) {
		for _, block := range slices.Backward(message.Content) {
			if message.Role == roleUser && block.Type == typeText && !cliNote.MatchString(block.Text) {
				return block.Text, r.Messages[i+1:]
			}
		}
	}
	return "", r.Messages
}

// checkFiles applies the service's rules for images and documents, also within a tool's result.
func (c Content) checkFiles() (problem string) {
	const maxImage = 5 << 20 // in base64
	for _, block := range c {
		switch file := block.Source; {
		case file == nil:
			problem = cmp.Or(problem, block.Content.checkFiles())
		case block.Type == "image" && base64.StdEncoding.EncodedLen(len(file.Data)) > maxImage:
			return "image exceeds 5 MB maximum"
		case file.MediaType == "application/pdf" && !bytes.HasPrefix(file.Data, []byte("%PDF-")):
			return "The PDF specified was not valid."
		}
	}
	return problem
}

// check applies the service's rules for a conversation.
func (r Request) check() *Failure {
	if r.Model == "" {
		return invalid("model: Field required")
	}
	if len(r.Messages) == 0 {
		return invalid("messages: at least one message is required")
	}
	var unanswered []string
	for i, message := range r.Messages {
		if message.Role != roleUser && message.Role != roleAssistant && message.Role != roleSystem {
			return invalid("messages.%d.role: Unexpected role %q", i, message.Role)
		}
		if problem := message.Content.checkFiles(); problem != "" {
			return invalid("messages.%d.content: %s", i, problem)
		}
		var calls []string
		for _, block := range message.Content {
			switch block.Type {
			case typeText:
				if block.Text == "" {
					return invalid("messages.%d: text content blocks must be non-empty", i)
				}
			case typeToolUse:
				calls = append(calls, block.ID)
			case typeToolResult:
				at := slices.Index(unanswered, block.ToolUseID)
				if at < 0 {
					return invalid("messages.%d: unexpected `tool_use_id` found in `tool_result` blocks: %s", i, block.ToolUseID)
				}
				unanswered = slices.Delete(unanswered, at, at+1)
			}
		}
		if len(unanswered) > 0 {
			break
		}
		unanswered = calls
	}
	if len(unanswered) > 0 {
		return invalid("messages: `tool_use` ids were found without `tool_result` blocks immediately after: %s", strings.Join(unanswered, ", "))
	}
	return nil
}

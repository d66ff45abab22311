package api

import (
	"github.com/disclaw/disclaw/internal/web/tokens"
	"github.com/disclaw/disclaw/store"
)

// Posts is a list of them, oldest first within each message.
type Posts struct {
	Posts []Post `json:"posts"`
}

// A Post is what DisClaw itself says in the chat about a message, or the buttons under its answer.
type Post struct {
	ID      int64 `json:"id"`
	Message int64 `json:"message"`
	// Text is Markdown, and never the agent's answer.
	Text    string         `json:"text,omitempty"`
	Tokens  []tokens.Node  `json:"tokens,omitempty"`
	Buttons []store.Button `json:"buttons"`
}

// A Press is the use of a Post's button. Text is for one that asks for it.
type Press struct {
	Post   int64  `json:"post"`
	Action string `json:"action"`
	Text   string `json:"text,omitempty"`
}

// Pressed is what came of a Press.
type Pressed struct {
	// Text is Markdown for the person alone, such as their link to a preview.
	Text   string        `json:"text,omitempty"`
	Tokens []tokens.Node `json:"tokens,omitempty"`
	// Posts are those that it caused: an outcome, or a question with buttons of its own.
	Posts []Post `json:"posts"`
	// Started is the id of the message that it queued, if any.
	Started int64 `json:"started,omitempty"`
}

// The parts of a form that sends files with an Outgoing.
const (
	MessagePart = "message"
	FilePart    = "file"
)

// An Outgoing is a person's message to one of an agent's conversations.
type Outgoing struct {
	// Conversation is empty for the agent's channel.
	Conversation string `json:"conversation,omitempty"`
	Text         string `json:"text"`
	As           SendAs `json:"as,omitempty"`
	// Key makes a repeat of the request return the first one's answer.
	Key string `json:"key,omitempty"`
}

// SendAs names the chat's command that an Outgoing stands for. The zero SendAs is a plain message.
type SendAs string

// The commands.
const (
	AsSteer SendAs = "steer"
	AsPlan  SendAs = "plan"
	AsTask  SendAs = "task"
)

// Sent is what came of an Outgoing: it was added to the running turn, or became a message.
type Sent struct {
	Steered      bool   `json:"steered"`
	Message      int64  `json:"message,omitempty"`
	Conversation string `json:"conversation"`
}

package store

import "time"

// An Agent is a name with a profile, a workspace of that name, and usually a channel.
type Agent struct {
	ID          int64 `bun:",pk,autoincrement"`
	Name        string
	DisplayName string
	Role        string
	Profile     string
	ChannelID   string `bun:",nullzero"`
	CreatedAt   time.Time
}

// Usage counts the tokens of model requests.
type Usage struct {
	InputTokens      int64
	OutputTokens     int64
	CacheReadTokens  int64
	CacheWriteTokens int64
}

// A Mark shows on a person's message how far it has come.
type Mark string

// The marks. Unmarked shows nothing.
const (
	Unmarked   Mark = ""
	MarkSeen   Mark = "seen"
	MarkDone   Mark = "done"
	MarkFailed Mark = "failed"
)

// Content is what a post shows.
type Content struct {
	// Text is Markdown that fits one post. It pings nobody.
	Text string `json:"text,omitempty"`
	// Footer is one line of plain text in small print. The chat may shorten it.
	Footer string `json:"footer,omitempty"`
	// ReplyTo is the chat's id of the message that this one answers.
	ReplyTo string `json:"reply_to,omitempty"`
	Files   []File `json:"files,omitempty"`
	// Removed takes the post out of the chat.
	Removed bool `json:"removed,omitempty"`
}

// A File is attached to a post.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

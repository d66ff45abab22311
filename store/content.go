package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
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

// Value stores content as JSON text. bun's own JSON columns alter an escaped NUL.
func (c Content) Value() (driver.Value, error) {
	data, err := json.Marshal(c)
	return string(data), err
}

// Scan reads what Value stored.
func (c *Content) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("a post's content is a %T, not text", column)
	}
	*c = Content{}
	return json.Unmarshal([]byte(text), c)
}

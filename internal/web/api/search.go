package api

import "time"

// Hits are one page of the messages that a search found, newest first.
type Hits struct {
	Page[Hit]
	// Unindexed is how many messages could not be searched yet.
	Unindexed int `json:"unindexed"`
}

// A Hit is a message that a search found.
type Hit struct {
	ID           int64     `json:"id"`
	Agent        string    `json:"agent"`
	Task         string    `json:"task,omitempty"`
	Conversation string    `json:"conversation"`
	ChannelName  string    `json:"place"`
	From         string    `json:"from"`
	SentAt       time.Time `json:"sent_at"`
	// Asked and Said are snippets of the message and of the agent's words. Each is absent if it has no match.
	Asked []Span `json:"asked,omitempty"`
	Said  []Span `json:"said,omitempty"`
}

// A Span is a piece of a snippet.
type Span struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}

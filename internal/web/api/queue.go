package api

import (
	"time"

	"github.com/disclaw/disclaw/internal/web/tokens"
	"github.com/disclaw/disclaw/store"
)

// A Queue is the work that is not finished.
type Queue struct {
	// Paused says why nothing may start, if that is so.
	Paused  string `json:"paused,omitempty"`
	Running []Job  `json:"running"`
	// Waiting holds the oldest of the messages that wait, and WaitingCount counts them all.
	Waiting      []Job `json:"waiting"`
	WaitingCount int   `json:"waiting_count"`
}

// A Job is a message in the Queue.
type Job struct {
	ID    int64  `json:"id"`
	Agent string `json:"agent"`
	// Task names the task that the message belongs to, if any.
	Task string `json:"task,omitempty"`
	From string `json:"from"`
	// Text is the start of the message.
	Text string `json:"text"`
	// Since is when it began to run or to wait, and Status says what the agent does or why it waits.
	Since  time.Time `json:"since"`
	Status string    `json:"status"`
}

// Questions are the open approvals and questions, oldest first.
type Questions struct {
	Questions []Question `json:"questions"`
}

// A Question is put to a person by a run, which waits for the answer.
type Question struct {
	ID      int64  `json:"id"`
	Message int64  `json:"message"`
	Agent   string `json:"agent"`
	// Text is Markdown. Shortened is set if there is a FullText that it does not hold.
	Text      string         `json:"text"`
	Shortened bool           `json:"shortened"`
	Hint      string         `json:"hint,omitempty"`
	Buttons   []store.Button `json:"buttons"`
	Menu      *Menu          `json:"menu,omitempty"`
	Expires   time.Time      `json:"expires"`
	// Tokens are Text, ready to be drawn.
	Tokens []tokens.Node `json:"tokens"`
}

// A Menu is a list to pick one item from, or Many. Unlike store.Menu, it always states which.
type Menu struct {
	Action string           `json:"action"`
	Items  []store.MenuItem `json:"items"`
	Many   bool             `json:"many"`
}

// A FullText is all of the command that a Question is about.
type FullText struct {
	Text string `json:"text"`
}

// A Reply answers a Question with the action of one of its buttons or of its menu.
type Reply struct {
	Action string `json:"action"`
	// Picked holds positions in the menu, from 0. Text is for a button that asks for one.
	Picked []int  `json:"picked,omitempty"`
	Text   string `json:"text,omitempty"`
}

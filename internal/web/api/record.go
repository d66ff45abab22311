package api

import (
	"time"

	"github.com/disclaw/disclaw/internal/web/tokens"
	"github.com/disclaw/disclaw/store"
)

// A Record is one page of what happened in a message's turn, in order. Pages fill from the first, so only the last one grows.
type Record struct {
	// Parts came with the message, or were added before the agent had it.
	Parts []RecordPart `json:"parts"`
	Items []RecordItem `json:"items"`
	// Page counts from 1 to Pages.
	Page  int `json:"page"`
	Pages int `json:"pages"`
}

// A RecordPart is an attachment, a quoted message or the like.
type RecordPart struct {
	Kind store.PartKind `json:"kind"`
	From string         `json:"from,omitempty"`
	Text string         `json:"text,omitempty"`
	Cut  bool           `json:"cut,omitempty"`
	// Path is a file's, from the top of the workspace.
	Path string `json:"path,omitempty"`
}

// A RecordItem is a stretch of the agent's words, or a step.
type RecordItem struct {
	// Kind is words, tool, refused, asked, posted, steered or resumed.
	Kind string `json:"kind"`
	// Step counts a turn's steps from 1. Parent is the step that started this one's sub-agent.
	Step    int    `json:"step,omitempty"`
	Parent  int    `json:"parent,omitempty"`
	Summary string `json:"summary,omitempty"`
	// Status is running, done, failed or unfinished. It is empty for words, and for a step of which only the summary is known.
	Status     store.StepStatus `json:"status,omitempty"`
	At         time.Time        `json:"at,omitzero"`
	DurationMS int64            `json:"duration_ms,omitempty"`
	// Text is the words, the question, the post or the added message.
	Text    string        `json:"text,omitempty"`
	Tokens  []tokens.Node `json:"tokens,omitempty"`
	Options []string      `json:"options,omitempty"`
	// Result is a question's answer, or the reason for a refusal. By names who answered, or who added the message.
	Result string       `json:"result,omitempty"`
	By     string       `json:"by,omitempty"`
	Files  []RecordFile `json:"files,omitempty"`
	// Cut is set if a text of the step is not whole.
	Cut bool `json:"cut,omitempty"`
}

// A RecordFile was sent by the agent, or came with an added message. Path is empty if it did not lie in the workspace.
type RecordFile struct {
	Name string `json:"name"`
	Path string `json:"path,omitempty"`
}

// A Call is the input and the result of one step.
type Call struct {
	Input     store.Fields `json:"input"`
	Result    string       `json:"result"`
	InputCut  bool         `json:"input_cut"`
	ResultCut bool         `json:"result_cut"`
	// Withheld is set if something was left out because it may be from a file of secrets.
	Withheld bool `json:"withheld"`
}

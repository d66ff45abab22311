package api

import (
	"time"

	"github.com/disclaw/disclaw/internal/web/tokens"
)

// A Page is a part of a list.
type Page[Item any] struct {
	Items []Item `json:"items"`
	// More is set if the list goes on after the last item.
	More bool `json:"more"`
}

// An Entry is a Message with its position in the history.
type Entry struct {
	Message
	// Conversation names its session, and ChannelName is the name of its channel or thread.
	Conversation string `json:"conversation"`
	ChannelName  string `json:"place"`
	// Kind is command for one such as /compact, reset for the end of a session, and otherwise empty.
	Kind string `json:"kind,omitempty"`
	// Doing and Draft are set while it runs: what the agent does, and its Markdown so far.
	Doing string `json:"doing,omitempty"`
	Draft string `json:"draft,omitempty"`
	// TextTokens, SaidTokens and CauseTokens are Text, Said and Cause, ready to be drawn.
	TextTokens  []tokens.Node `json:"text_tokens,omitempty"`
	SaidTokens  []tokens.Node `json:"said_tokens,omitempty"`
	CauseTokens []tokens.Node `json:"cause_tokens,omitempty"`
	// Cut is set in a list that holds only a part of the texts.
	Cut bool `json:"cut,omitempty"`
}

// Runs are the latest times that a message was put to its agent, oldest first.
type Runs struct {
	Message Entry `json:"message"`
	Runs    []Run `json:"runs"`
}

// A Run is one time that a message was put to its agent.
type Run struct {
	ID        int64     `json:"id"`
	StartedAt time.Time `json:"started_at"`
	// Outcome is empty while it lasts. Until then, the figures are those of its last model request.
	Outcome          string  `json:"outcome"`
	DurationMS       int64   `json:"duration_ms"`
	USD              float64 `json:"usd"`
	InputTokens      int64   `json:"input_tokens"`
	OutputTokens     int64   `json:"output_tokens"`
	CacheReadTokens  int64   `json:"cache_read_tokens"`
	CacheWriteTokens int64   `json:"cache_write_tokens"`
}

// An Action is something that a run did or tried, with its verdict.
type Action struct {
	ID int64     `json:"id"`
	At time.Time `json:"at"`
	// Kind is tool, host_tool, host, push or request.
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
	Refused bool   `json:"refused"`
	Reason  string `json:"reason,omitempty"`
	AskedBy
}

// A Diff is what a message's turn changed in the workspace.
type Diff struct {
	// Files holds the first of the FileCount files that changed.
	Files     []ChangedFile `json:"files"`
	FileCount int           `json:"file_count"`
	// Patch is a unified diff, without what .env files hold. Cut is set if it is not whole.
	Patch  string `json:"patch"`
	Cut    bool   `json:"cut"`
	Undone bool   `json:"undone"`
}

// A ChangedFile is a file that was added, changed or deleted.
type ChangedFile struct {
	Path   string `json:"path"`
	Change string `json:"change"`
}

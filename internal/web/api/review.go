package api

import (
	"time"

	"github.com/disclaw/disclaw/internal/web/tokens"
)

// Tasks are an agent's tasks that have not ended, oldest first.
type Tasks struct {
	Tasks []Task `json:"tasks"`
}

// A Task is a thread with a folder of its own.
type Task struct {
	Name string `json:"name"`
	// Title is the name of its thread.
	Title        string `json:"title"`
	Conversation string `json:"conversation"`
	Branch       string `json:"branch,omitempty"`
	// State is preparing, ready, cleared or ended.
	State     string    `json:"state"`
	CreatedAt time.Time `json:"created_at"`
	// Working is set while it has a message that waits or runs. LastTurn is the latest that its agent has finished.
	Working  bool  `json:"working"`
	LastTurn int64 `json:"last_turn,omitempty"`
}

// A Review lists every file that a turn changed, or that a merge of a task would bring.
type Review struct {
	// Comments go to this Conversation of the Agent.
	Agent        string `json:"agent"`
	Conversation string `json:"conversation"`
	Task         *Task  `json:"task,omitempty"`
	// Version names these changes. Files is null if the request knew it already.
	Version string       `json:"version"`
	Files   []ReviewFile `json:"files"`
	// Git names the refs, indexes and repositories that a turn changed.
	Git     []string `json:"git,omitempty"`
	Undone  bool     `json:"undone"`
	CanUndo bool     `json:"can_undo"`
}

// A ReviewFile is one changed file. Package diff names the values of its fields.
type ReviewFile struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"`
	Change  string `json:"change"`
	OldMode string `json:"old_mode,omitempty"`
	Mode    string `json:"mode,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Rows counts its ReviewLines. Omitted says why there are none, and Folded why few people would read them.
	Rows         int    `json:"rows"`
	Omitted      string `json:"omitted,omitempty"`
	Folded       string `json:"folded,omitempty"`
	MixedEndings bool   `json:"mixed_endings,omitempty"`
}

// A ReviewLine is one row of a file's diff.
type ReviewLine struct {
	// Kind is hunk, context, added or removed.
	Kind   string      `json:"kind"`
	Old    int         `json:"old,omitempty"`
	New    int         `json:"new,omitempty"`
	Tokens tokens.Line `json:"tokens"`
	// Ending is LF, CRLF or none.
	Ending string `json:"ending,omitempty"`
	// Cut counts the characters that are left off a long line.
	Cut int `json:"cut,omitempty"`
}

// A Merge names the Version of the Review that was read.
type Merge struct {
	Version string `json:"version"`
}

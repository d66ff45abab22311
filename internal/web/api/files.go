package api

import (
	"time"

	"github.com/disclaw/disclaw/internal/web/tokens"
)

// A Folder is one page of a folder in a workspace.
type Folder struct {
	Page[FolderEntry]
	// Count is how many entries all pages have. Next is the `after` of the next page.
	Count int    `json:"count"`
	Next  string `json:"next,omitempty"`
}

// A FolderEntry is something in a folder.
type FolderEntry struct {
	Name string `json:"name"`
	// Kind is folder, file, link or special.
	Kind     string    `json:"kind"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
	// Refused says why it cannot be opened.
	Refused string `json:"refused,omitempty"`
}

// A File is a workspace's file as the dashboard shows it.
type File struct {
	// Kind is text, picture or binary.
	Kind string `json:"kind"`
	Size int    `json:"size"`
	// Lines are one page of a text's LineCount lines. Cut is set if one of them was shortened.
	Lines     []tokens.Line `json:"lines"`
	LineCount int           `json:"line_count"`
	Cut       bool          `json:"cut"`
}

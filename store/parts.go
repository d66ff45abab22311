package store

import (
	"database/sql/driver"
	"encoding/json"
)

// A Part is something that came with a message's text. All of it is untrusted.
type Part struct {
	Kind PartKind `json:"kind"`
	// From names who wrote Text, if that is known.
	From string `json:"from,omitempty"`
	// ByPerson is set on a Quote or an Opening that no bot had a hand in.
	ByPerson bool   `json:"by_person,omitempty"`
	Text     string `json:"text,omitempty"`
	// Path is where in the workspace an Attached file lies.
	Path string `json:"path,omitempty"`
	// Of is the kind of the other message that a file came from. For the message's own, FileID is the chat's id instead.
	Of     PartKind `json:"of,omitempty"`
	FileID string   `json:"file_id,omitempty"`
}

// PartKind tells parts apart.
type PartKind string

// The kinds of Part.
const (
	// Quote is the message that this one replies to.
	Quote PartKind = "quote"
	// Forward is a message that this one passes on.
	Forward PartKind = "forward"
	// Opening is the message that this one's thread grew from. Only a new session is told of it.
	Opening PartKind = "opening"
	// LinkPreview is what the chat shows of the pages that the message links to.
	LinkPreview PartKind = "preview"
	// Attached is a file at Path. Text holds its content if it is a long paste, or else its alt text.
	Attached PartKind = "attached"
	// Unpacked is a file at Path that was made of an Attached one, or has no Path if it could not be. Text says which.
	Unpacked PartKind = "unpacked"
	// LeftOut names, with the reason, something that the agent does not get. The person is told too.
	LeftOut PartKind = "left_out"
	// Meanwhile is what other sessions have posted in the channel since this one's last turn. It is never stored.
	Meanwhile PartKind = "meanwhile"
	// Addition is what someone added while the message ran.
	Addition PartKind = "addition"
	// PullComment is a comment or a review on a followed pull request.
	PullComment PartKind = "pull_comment"
	// FailedCheck is the end of the log of the check that From names.
	FailedCheck PartKind = "failed_check"
)

// Parts are stored as JSON text.
type Parts []Part

// Value implements driver.Valuer.
func (p Parts) Value() (driver.Value, error) { return jsonText(p) }

// Scan implements sql.Scanner.
func (p *Parts) Scan(column any) error { return scanJSON(column, p) }

// jsonText is used in place of bun's own JSON columns, which alter an escaped NUL.
func jsonText(value any) (driver.Value, error) {
	data, err := json.Marshal(value)
	return string(data), err
}

func scanJSON[T any](column any, into *T) error {
	*into = *new(T)
	if text, ok := column.(string); ok {
		return json.Unmarshal([]byte(text), into)
	}
	return nil
}

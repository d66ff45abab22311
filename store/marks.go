package store

import "context"

// A Mark shows on a person's message how far it has come.
type Mark string

// The marks. Unmarked shows nothing.
const (
	Unmarked   Mark = ""
	MarkSeen   Mark = "seen"
	MarkDone   Mark = "done"
	MarkFailed Mark = "failed"
)

// NextToMark returns the oldest message of a place whose mark is out of date, or ErrNotFound.
// A final mark waits until the message's posts are out, so it never promises a reply that is
// not there.
func (s *Store) NextToMark(ctx context.Context, place string) (Message, error) {
	var message Message
	err := s.db.NewSelect().Model(&message).Where("place = ? AND mark <> shown_mark", place).
		Where(`state IN ('queued', 'running') OR NOT EXISTS (
			SELECT 1 FROM posts WHERE message_id = message.id AND revision > sent_revision)`).
		Order("id").Limit(1).Scan(ctx)
	return message, orNotFound(err)
}

// MarkShown records which mark the chat shows on a message.
func (s *Store) MarkShown(ctx context.Context, messageID int64, mark Mark) error {
	_, err := s.db.ExecContext(ctx, "UPDATE messages SET shown_mark = ? WHERE id = ?", mark, messageID)
	return err
}

package store

import (
	"context"
	"time"

	"github.com/uptrace/bun"
)

const restoredFact = "restored_at"

// Offered lists the offered messages of a place, in order.
func (s *Store) Offered(ctx context.Context, place string) ([]Message, error) {
	var messages []Message
	err := s.db.NewSelect().Model(&messages).Where("state = 'offered' AND place = ?", place).Order("id").Scan(ctx)
	return messages, err
}

// PlacesOffering lists the places that have offered messages.
func (s *Store) PlacesOffering(ctx context.Context) (places []string, err error) {
	err = s.db.NewRaw("SELECT DISTINCT place FROM messages WHERE state = 'offered'").Scan(ctx, &places)
	return places, err
}

// SettleOffered moves the offered messages in a post's place to a state, and stores that post.
// It returns ErrNotFound if there are none.
func (s *Store) SettleOffered(ctx context.Context, post Post, state MessageState, mark Mark) error {
	return s.transact(ctx, func(tx bun.Tx) error {
		result, err := tx.ExecContext(ctx, "UPDATE messages SET state = ?, mark = ? WHERE state = 'offered' AND place = ?", state, mark, post.Place)
		if err := changed(result, err, ErrNotFound); err != nil {
			return err
		}
		return putPost(ctx, tx, post)
	})
}

// MarkRestored readies a database that came from a backup. The installation it was taken from may
// have gone on, so nothing unfinished may run unasked, and nothing it posted may be touched.
func (s *Store) MarkRestored(ctx context.Context, now time.Time) error {
	return s.transact(ctx, func(tx bun.Tx) error {
		const unfinished = "(SELECT id FROM messages WHERE state IN ('queued', 'running'))"
		for _, statement := range []string{
			"UPDATE posts SET in_reply = FALSE, key = 'restored:' || id WHERE in_reply AND message_id IN " + unfinished,
			"UPDATE runs SET outcome = '" + outcomeCutOff + "' WHERE outcome = '' AND message_id IN " + unfinished,
			"UPDATE messages SET state = 'offered', attempts = 0, not_before = NULL WHERE id IN " + unfinished,
			"UPDATE messages SET shown_mark = mark WHERE mark <> shown_mark",
			"UPDATE posts SET sent_revision = revision, held = FALSE WHERE revision > sent_revision",
			"DELETE FROM questions",
		} {
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO facts VALUES (?, ?)", restoredFact, now.UTC().Format(time.RFC3339Nano))
		return err
	})
}

// RestoredAt returns when this database was restored from a backup, or the zero time.
func (s *Store) RestoredAt(ctx context.Context) (time.Time, error) {
	text, err := s.Fact(ctx, restoredFact)
	if text == "" {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339Nano, text)
}

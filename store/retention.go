package store

import (
	"context"
	"errors"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ExpireMessages removes up to limit finished messages, with their runs and posts, and returns how
// many. One stays if it or a post of it is from after the time, or if a post or a reaction of it is still unsent.
func (s *Store) ExpireMessages(ctx context.Context, before time.Time, limit int) (int, error) {
	return s.expire(ctx, before, limit, `DELETE FROM messages WHERE id IN (
		SELECT id FROM messages m WHERE admitted_at < ?0 AND mark = shown_mark
			AND state IN ('answered', 'failed', 'refused', 'cancelled')
			AND NOT EXISTS (SELECT 1 FROM posts WHERE message_id = m.id AND (revision > sent_revision OR created_at >= ?0))
		ORDER BY admitted_at LIMIT ?1)`)
}

// ExpireAnnouncements empties up to limit sent posts that belong to no message, and returns how
// many. Their keys stay, so that none is repeated.
func (s *Store) ExpireAnnouncements(ctx context.Context, before time.Time, limit int) (int, error) {
	return s.expire(ctx, before, limit, `UPDATE posts SET content = '{}' WHERE id IN (
		SELECT id FROM posts INDEXED BY announcements_by_age
		WHERE message_id IS NULL AND content <> '{}' AND created_at < ?0 AND revision = sent_revision LIMIT ?1)`)
}

// ExpireAudit removes up to limit audit entries from before a time, and returns how many.
// Pushes expire with them, except those that undoing a checkpoint would have to name.
func (s *Store) ExpireAudit(ctx context.Context, before time.Time, limit int) (int, error) {
	const pushes = `DELETE FROM pushes WHERE id IN (
		SELECT id FROM pushes WHERE at < ?0 AND message_id NOT IN (SELECT message_id FROM checkpoints) LIMIT ?1)`
	if _, err := s.expire(ctx, before, limit, pushes); err != nil {
		return 0, err
	}
	return s.expire(ctx, before, limit, "DELETE FROM audit_entries WHERE id IN (SELECT id FROM audit_entries WHERE at < ?0 LIMIT ?1)")
}

func (s *Store) expire(ctx context.Context, before time.Time, limit int, statement string) (int, error) {
	rows, err := count(ctx, raw(s.db, statement, before, limit))
	if err == nil && rows > 0 {
		err = s.expireInUpgradeCopy(ctx, before, statement)
	}
	return int(rows), err
}

// IsFull reports whether a method failed because the disk has no room. It has then changed nothing.
func IsFull(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code() == sqlite3.SQLITE_FULL || failure.Code() == sqlite3.SQLITE_IOERR_SHMSIZE)
}

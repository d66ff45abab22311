package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/disclaw/disclaw/internal/disk"
)

// Pragmas go in the address so that every connection gets them. FULL because a lost commit
// could be a lost message; secure_delete because deleted text must leave the file.
const (
	pragmas = "_txlock=immediate&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)"
	withWAL = pragmas + "&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)"
	// With a rollback journal, a write has to wait while a backup reads the whole database.
	withRollback = pragmas + "&_pragma=busy_timeout(600000)&_pragma=journal_mode(TRUNCATE)"
)

// isLocal is a variable because a test cannot mount a file system.
var isLocal = disk.IsLocal

// chooseJournal readies the database for the journal that is safe in its folder, and returns the
// options for it. WAL keeps its index in a memory-mapped file, which FUSE and network mounts do not
// keep coherent: see https://sqlite.org/wal.html.
func chooseJournal(ctx context.Context, path string) (options string, err error) {
	if isLocal(filepath.Dir(path)) {
		return withWAL, nil
	}
	// Under an exclusive lock, SQLite takes in a log that is left without mapping that file.
	db, err := connectWith(path, "_pragma=busy_timeout(60000)&_pragma=locking_mode(EXCLUSIVE)")
	if err != nil {
		return "", err
	}
	_, err = db.ExecContext(ctx, "PRAGMA journal_mode = DELETE")
	if err := errors.Join(err, db.Close()); err != nil {
		return "", fmt.Errorf("%w; its folder is on a network or shared file system, so close other programs that use the database, "+
			"or move DISCLAW_HOME to a local disk or a Docker volume", err)
	}
	return withRollback, ignoreMissing(os.Remove(path + "-shm"))
}

// execUnsynced is exec for a change that is simply made again if it is lost. It survives a crash of the
// process at once, and a power cut from the next other commit on, whose sync covers the whole log.
func (s *Store) execUnsynced(ctx context.Context, query string, args ...any) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx = context.WithoutCancel(ctx)
	// A rollback journal needs all its syncs to keep the file whole.
	if mode, err := one[string](ctx, conn, "PRAGMA journal_mode"); err != nil || mode != "wal" {
		return run(ctx, raw(conn, query, args...))
	}
	defer func() {
		if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = FULL"); err != nil {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // so that nobody else gets the connection
		}
	}()
	if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = NORMAL"); err != nil {
		return err
	}
	return run(ctx, raw(conn, query, args...))
}

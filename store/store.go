// Package store keeps DisClaw's state in one SQLite file: agents, sessions, the queue of
// messages, runs and the outbox. Every method is one transaction.
// queue.go has the state machine of a message. Two columns are older than their Go names: `place` holds
// the id of a channel or thread, and `mark` a reaction.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/uptrace/bun"
	"modernc.org/sqlite"
)

var (
	// ErrNotFound means that no row matched.
	ErrNotFound = errors.New("not found")
	// ErrExists means that a row with the same unique name or id is stored already.
	ErrExists = errors.New("already exists")
	// ErrInUse means that another process has the database open.
	ErrInUse = errors.New("another copy of DisClaw is running on this data")
)

// A Store is an open database. It is safe for concurrent use.
type Store struct {
	db   *bun.DB
	lock *flock.Flock
	path string
}

// Open creates or opens the database at path and brings its schema up to date. It holds a lock
// until Close, which the operating system drops if the process dies.
func Open(ctx context.Context, path string) (*Store, error) {
	lock, err := takeLock(path)
	if err != nil {
		return nil, err
	}
	db, err := connect(ctx, path)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), lock.Unlock())
	}
	s := &Store{db: db, lock: lock, path: path}
	if err := s.migrate(ctx, migrationFiles, s.saveUpgradeCopy); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), s.Close())
	}
	return s, nil
}

func takeLock(path string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("make the database's folder: %w", err)
	}
	lock := flock.New(path + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the database: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("%w (%s); stop it first, or give this one its own DISCLAW_HOME", ErrInUse, path)
	}
	return lock, nil
}

func connect(ctx context.Context, path string) (*bun.DB, error) {
	// SQLite gives its side files the mode of this one, and conversations are private.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	options, err := chooseJournal(ctx, path)
	if err != nil {
		return nil, err
	}
	return connectWith(path, options)
}

func connectWith(path, options string) (*bun.DB, error) {
	escaped := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	connector, err := sqlite.NewConnector("file:" + escaped + "?" + options)
	if err != nil {
		return nil, err
	}
	conn := sql.OpenDB(cachingConnector{connector})
	conn.SetMaxOpenConns(1)
	return bun.NewDB(conn, newDialect()), nil
}

// Close closes the database and lets another process open it.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.lock.Unlock()) }

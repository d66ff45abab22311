package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
	"github.com/uptrace/bun"
)

const readOnly = "mode=ro&_pragma=busy_timeout(5000)"

// Snapshot writes the database at path, as of one moment, to a new file, and returns the names of
// the agents in it. It takes no lock and changes nothing, so the database may be in use.
func Snapshot(ctx context.Context, path, to string) (agents []string, err error) {
	db, err := connectWith(path, readOnly)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if err := copyDatabase(ctx, db, to); err != nil {
		return nil, err
	}
	return AgentsAt(ctx, to)
}

func copyDatabase(ctx context.Context, db *bun.DB, to string) error {
	// SQLite would make the file readable by all, and does not sync it.
	file, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = db.DB.ExecContext(ctx, "VACUUM INTO ?", to)
	return errors.Join(err, file.Sync(), file.Close())
}

// AgentsAt lists the agents' names in a database of any format, without locking or upgrading it.
func AgentsAt(ctx context.Context, path string) (names []string, err error) {
	db, err := connectWith(path, readOnly)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var version int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil || version == 0 {
		return nil, err
	}
	err = db.NewRaw("SELECT name FROM agents ORDER BY name").Scan(ctx, &names)
	return names, err
}

// removeDatabase takes the side files first: left behind, they would be applied to the next
// database of that name.
func removeDatabase(path string) error {
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// A Restoration puts a snapshot in the place of a database that has no agents. Nothing changes
// before Commit.
type Restoration struct {
	path, draft string
	lock        *flock.Flock
}

// BeginRestore takes the lock that Open takes, until Close.
func BeginRestore(ctx context.Context, path string) (*Restoration, error) {
	lock, err := takeLock(path)
	if err != nil {
		return nil, err
	}
	r := &Restoration{path: path, draft: path + "-restoring", lock: lock}
	if err := errors.Join(checkVacant(ctx, path), removeDatabase(r.draft)); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return r, nil
}

func checkVacant(ctx context.Context, path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	const advice = "move %[1]s, the files whose names begin like it and the workspaces elsewhere, or restore into another DISCLAW_HOME"
	agents, err := AgentsAt(ctx, path)
	if err != nil {
		return fmt.Errorf("the database here cannot be read (%[2]w), and is not overwritten; "+advice, path, err)
	}
	if len(agents) > 0 {
		return fmt.Errorf("this installation has agents, and is not overwritten; "+advice, path)
	}
	return nil
}

// Stage checks a snapshot, upgrades it, marks it as restored and gives it an install id of its
// own, so that it never takes the old installation's containers for its. It returns the agents' names.
func (r *Restoration) Stage(ctx context.Context, snapshot io.Reader) (agents []string, err error) {
	file, err := os.OpenFile(r.draft, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(file, snapshot)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	db, err := connect(r.draft)
	if err != nil {
		return nil, err
	}
	if err := errors.Join((&Store{db: db}).takeOver(ctx), db.Close()); err != nil {
		return nil, err
	}
	return AgentsAt(ctx, r.draft)
}

func (s *Store) takeOver(ctx context.Context) error {
	if err := s.checkWhole(ctx); err != nil {
		return fmt.Errorf("the database is damaged: %w", err)
	}
	// The snapshot is itself the copy that precedes an upgrade.
	if err := s.migrate(ctx, migrationFiles, func(context.Context) error { return nil }); err != nil {
		return err
	}
	if _, err := s.db.ExecContext(ctx, "UPDATE facts SET value = lower(hex(randomblob(8))) WHERE key = 'install'"); err != nil {
		return err
	}
	if err := s.markRestored(ctx); err != nil {
		return err
	}
	// Only the main file is renamed, so nothing may stay in the log.
	_, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = DELETE")
	return err
}

func (s *Store) checkWhole(ctx context.Context) error {
	var verdict string
	if err := s.db.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%q", verdict)
	}
	if _, err := s.Install(ctx); err != nil {
		return err
	}
	return checkReferences(ctx, s.db)
}

// Commit makes the staged snapshot the database.
func (r *Restoration) Commit() error {
	if err := errors.Join(removeDatabase(r.path), removeDatabase(r.path+copySuffix)); err != nil {
		return err
	}
	return os.Rename(r.draft, r.path)
}

// Close drops what was not committed, and lets another process open the database.
func (r *Restoration) Close() error { return errors.Join(removeDatabase(r.draft), r.lock.Unlock()) }

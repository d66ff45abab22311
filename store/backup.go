package store

import (
	"context"
	"errors"
	"os"

	"github.com/uptrace/bun"
)

// readOnly opens a database that may be in use, in order to read it. It avoids mode=ro,
// since a reader must be able to roll back what a killed writer left in a rollback journal.
const readOnly = "mode=rw&_pragma=busy_timeout(30000)"

// An Activity says whether an agent is at work. It differs from an earlier one if the agent has run since.
type Activity struct {
	ID       int64
	Name     string
	ServedAt string
	// Working is also set while the agent is being made or deleted.
	Working bool
}

// Snapshot writes the database at path, as of one moment, to a new file beside it, and returns that
// with the agents in it. The database may be in use. The caller holds BackupLock.
func Snapshot(ctx context.Context, path string) (snapshot string, agents []Activity, err error) {
	db, err := connectWith(path, readOnly)
	if err != nil {
		return "", nil, err
	}
	defer db.Close()
	snapshot = newSnapshotPath(path)
	if err := copyDatabase(ctx, db, snapshot); err != nil {
		return "", nil, err
	}
	agents, err = ActivityAt(ctx, snapshot)
	return snapshot, agents, err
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

// ActivityAt lists the agents by name in a database of any format, without locking or upgrading it.
func ActivityAt(ctx context.Context, path string) ([]Activity, error) {
	return allAt[Activity](ctx, path, `SELECT id, name, coalesce(served_at, '') AS served_at,
		state <> 'ready' OR id IN (SELECT agent_id FROM messages WHERE state = 'running') AS working FROM agents ORDER BY name`)
}

// AgentsAt lists only their names.
func AgentsAt(ctx context.Context, path string) ([]string, error) {
	return allAt[string](ctx, path, "SELECT name FROM agents ORDER BY name")
}

func allAt[T any](ctx context.Context, path, query string) ([]T, error) {
	db, err := connectWith(path, readOnly)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if version, err := one[int](ctx, db, "PRAGMA user_version"); err != nil || version == 0 {
		return nil, err
	}
	return all[T](ctx, db, query)
}

// removeDatabase removes the journals first: left behind, they would be applied to the next
// database of that name.
func removeDatabase(path string) error {
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		if err := ignoreMissing(os.Remove(path + suffix)); err != nil {
			return err
		}
	}
	return nil
}

package store

import (
	"context"
	"database/sql"
	"errors"
)

// Install returns the random id that this installation got with its database.
func (s *Store) Install(ctx context.Context) (string, error) { return s.Fact(ctx, "install") }

// Fact returns a small stored value, or "" if there is none.
func (s *Store) Fact(ctx context.Context, key string) (value string, err error) {
	err = s.db.NewRaw("SELECT value FROM facts WHERE key = ?", key).Scan(ctx, &value)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return value, err
}

// SetFact stores a small value under a key.
func (s *Store) SetFact(ctx context.Context, key, value string) error {
	_, err := s.db.ExecContext(ctx, "INSERT OR REPLACE INTO facts VALUES (?, ?)", key, storable(value))
	return err
}

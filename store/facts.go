package store

import "context"

// Install returns the random id that this installation got with its database.
func (s *Store) Install(ctx context.Context) (string, error) { return s.Fact(ctx, "install") }

// Fact returns a small stored value, or "" if there is none.
func (s *Store) Fact(ctx context.Context, key string) (string, error) {
	return orZero(one[string](ctx, s.db, "SELECT value FROM facts WHERE key = ?", key))
}

// SetFact stores a small value under a key.
func (s *Store) SetFact(ctx context.Context, key, value string) error {
	return s.exec(ctx, "INSERT OR REPLACE INTO facts VALUES (?, ?)", key, storable(value))
}

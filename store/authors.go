package store

import "context"

// recentMessages is how far back RecentAuthors looks, since no index has the authors.
const recentMessages = 5000

// RecentAuthors returns the ID and the latest Name of each person who wrote lately.
func (s *Store) RecentAuthors(ctx context.Context) ([]Person, error) {
	// SQLite takes the name from the row that max picks.
	return all[Person](ctx, s.db, `SELECT author_id AS id, author_name AS name FROM (
		SELECT author_id, author_name, max(id) FROM (SELECT id, author_id, author_name FROM messages ORDER BY id DESC LIMIT ?)
		GROUP BY author_id)`, recentMessages)
}

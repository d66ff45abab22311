package store

import "context"

// A Backlog counts what is unfinished.
type Backlog struct {
	Queued, Running int
	Questions       int
	UnsentPosts     int
}

// Backlog reads only indexes of unfinished work, so its cost is apart from the size of the history.
func (s *Store) Backlog(ctx context.Context) (backlog Backlog, err error) {
	err = s.db.NewRaw(`SELECT count(*) FILTER (WHERE state = 'queued') AS queued, count(*) FILTER (WHERE state = 'running') AS running,
			(SELECT count(*) FROM questions) AS questions,
			(SELECT count(*) FROM posts INDEXED BY posts_unsent WHERE revision > sent_revision AND NOT held) AS unsent_posts
		FROM messages INDEXED BY messages_unfinished WHERE state IN ('queued', 'running')`).Scan(ctx, &backlog)
	return backlog, err
}

package store

import (
	"context"
	"time"
)

// A Backlog counts what is unfinished.
type Backlog struct {
	Queued, Running int
	Questions       int
	UnsentPosts     int
}

// Backlog reads only indexes of unfinished work, so its cost is apart from the size of the history.
func (s *Store) Backlog(ctx context.Context) (Backlog, error) {
	return one[Backlog](ctx, s.db, `SELECT count(*) FILTER (WHERE state = 'queued') AS queued, count(*) FILTER (WHERE state = 'running') AS running,
			(SELECT count(*) FROM questions) AS questions,
			(SELECT count(*) FROM posts INDEXED BY posts_unsent WHERE revision > sent_revision AND NOT held) AS unsent_posts
		FROM messages INDEXED BY messages_unfinished WHERE state IN ('queued', 'running')`)
}

// NextDue returns the earliest time after now at which a delayed message may run, or ErrNotFound.
func (s *Store) NextDue(ctx context.Context, now time.Time) (time.Time, error) {
	return one[time.Time](ctx, s.db, `SELECT not_before FROM messages WHERE id IN (`+heads+`) AND not_before > ? ORDER BY not_before LIMIT 1`, now)
}

// RunningMessages lists the running messages. At the start, those were interrupted.
func (s *Store) RunningMessages(ctx context.Context) ([]Message, error) {
	return all[Message](ctx, s.db, "SELECT * FROM messages WHERE state = 'running'")
}

// Unfinished lists an agent's running and queued messages, in order.
func (s *Store) Unfinished(ctx context.Context, agentID int64) ([]Message, error) {
	return all[Message](ctx, s.db, `SELECT * FROM messages INDEXED BY messages_unfinished
		WHERE agent_id = ? AND state IN ('queued', 'running') ORDER BY id`, agentID)
}

// UnfinishedIn lists the source ids of the unfinished messages in a channel or thread, or of the agent
// whose channel that is. The newest come first, so that ending them in order starts none.
func (s *Store) UnfinishedIn(ctx context.Context, channelID string) ([]string, error) {
	return all[string](ctx, s.db, `SELECT source_id FROM messages WHERE id IN (
			SELECT id FROM messages INDEXED BY messages_unfinished WHERE state IN ('queued', 'running')
			UNION ALL SELECT id FROM messages WHERE state = 'offered')
		AND (place = ?0 OR agent_id = (SELECT id FROM agents WHERE channel_id = ?0)) ORDER BY id DESC`, channelID)
}

// Offered lists the offered messages of a channel, in order.
func (s *Store) Offered(ctx context.Context, channelID string) ([]Message, error) {
	return all[Message](ctx, s.db, "SELECT * FROM messages WHERE state = 'offered' AND place = ? ORDER BY id", channelID)
}

// A QueuedChannel has queued messages for an agent.
type QueuedChannel struct {
	ID      string
	AgentID int64
}

// ChannelsWithQueued lists the channels that have queued messages.
func (s *Store) ChannelsWithQueued(ctx context.Context) ([]QueuedChannel, error) {
	return all[QueuedChannel](ctx, s.db, `SELECT DISTINCT place AS id, agent_id FROM messages INDEXED BY messages_unfinished
		WHERE state IN ('queued', 'running') AND state = 'queued'`)
}

// ChannelsWithOffers lists the channels that have offered messages.
func (s *Store) ChannelsWithOffers(ctx context.Context) ([]string, error) {
	return all[string](ctx, s.db, "SELECT DISTINCT place FROM messages WHERE state = 'offered'")
}

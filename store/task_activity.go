package store

import "context"

// TaskActivity is what a task's messages say of it.
type TaskActivity struct {
	// Title is the name that its thread had when the agent was last asked there.
	Title   string
	Working bool
	// LastTurn is the id of the latest message that the agent began and is done with.
	LastTurn int64
}

// TaskActivity is zero once the task's messages have expired.
func (s *Store) TaskActivity(ctx context.Context, task Task) (TaskActivity, error) {
	const own = " FROM messages WHERE agent_id = ?0 AND conversation = ?1 AND "
	return one[TaskActivity](ctx, s.db, `SELECT
		coalesce((SELECT place_name`+own+`kind = ?2 ORDER BY id DESC LIMIT 1), '') AS title,
		EXISTS (SELECT 1`+own+`state IN (?3, ?4)) AS working,
		coalesce((SELECT id`+own+`kind = ?2 AND began AND state NOT IN (?3, ?4) ORDER BY id DESC LIMIT 1), 0) AS last_turn`,
		task.AgentID, task.ThreadID, Say, Queued, Running)
}

package store

import (
	"context"
	"time"
)

// TasksToTend lists an agent's tasks that have not ended, or whose removal is unfinished.
func (s *Store) TasksToTend(ctx context.Context, agentID int64) ([]Task, error) {
	return all[Task](ctx, s.db, "SELECT * FROM task_trees WHERE agent_id = ? AND (state <> 'ended' OR removing) ORDER BY id", agentID)
}

// LoseThread records that a thread is gone, and reports whether a task had it. Of the pull requests
// that were followed there, only a task's own goes on.
func (s *Store) LoseThread(ctx context.Context, threadID string) (bool, error) {
	if err := s.exec(ctx, "UPDATE follows SET state = ? WHERE channel_id = ? AND branch = ''", FollowEnded, threadID); err != nil {
		return false, err
	}
	rows, err := count(ctx, raw(s.db, "UPDATE task_trees SET thread_lost = TRUE WHERE thread_id = ? AND state <> 'ended'", threadID))
	return rows > 0, err
}

// TaskUsedAt is when a task's thread got its latest stored message, or else when the task began.
func (s *Store) TaskUsedAt(ctx context.Context, task Task) (time.Time, error) {
	latest, err := orZero(one[Message](ctx, s.db, "SELECT * FROM messages WHERE agent_id = ? AND conversation = ? ORDER BY id DESC LIMIT 1", task.AgentID, task.ThreadID))
	if latest.ID == 0 {
		return task.CreatedAt, err
	}
	return latest.AdmittedAt, err
}

// TaskIsUnderWay reports whether one of a task's messages has had a run, or waits for one.
func (s *Store) TaskIsUnderWay(ctx context.Context, task Task) (bool, error) {
	return one[bool](ctx, s.db, "SELECT EXISTS (SELECT 1 FROM messages WHERE agent_id = ? AND tree = ? AND (began OR state IN (?, ?)))",
		task.AgentID, task.Tree(), Queued, Running)
}

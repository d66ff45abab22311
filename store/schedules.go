package store

import (
	"context"
	"time"
)

// A Schedule is a prompt that an agent is given at set times.
type Schedule struct {
	// ID is never used twice.
	ID      int64 `bun:",pk,autoincrement"`
	AgentID int64
	// Author is the person that it runs as.
	Author Person `bun:"embed:author_"`
	// Timing is as it was typed. What is relative in it counts from CreatedAt, which a new Timing resets.
	Timing string
	Prompt string `store:"text"`
	// ByAgent is set if the agent wrote Prompt, and Author only confirmed it.
	ByAgent      bool
	KeepSession  bool
	MayStayQuiet bool
	CreatedAt    time.Time

	// NextAt is zero once there is no time left.
	NextAt time.Time `bun:",nullzero"`
	// Awaited is the source id of the latest firing, until its outcome has been counted.
	Awaited string
	// Failures counts the latest firings that failed in a row.
	Failures int
	// PausedFor says why it does not fire, or is empty.
	PausedFor string
}

// AddSchedule stores a new schedule and sets its ID.
func (s *Store) AddSchedule(ctx context.Context, schedule *Schedule) error {
	return run(ctx, s.db.NewInsert().Model(schedule).Returning("id"))
}

// UpdateSchedule stores a schedule as it now is, unless it is gone.
func (s *Store) UpdateSchedule(ctx context.Context, schedule Schedule) error {
	return run(ctx, s.db.NewUpdate().Model(&schedule).WherePK())
}

// DeleteSchedule removes a schedule.
func (s *Store) DeleteSchedule(ctx context.Context, id int64) error {
	return run(ctx, s.db.NewDelete().Model(&Schedule{ID: id}).WherePK())
}

// SchedulesOf lists an agent's schedules that have a time left, oldest first.
func (s *Store) SchedulesOf(ctx context.Context, agentID int64) ([]Schedule, error) {
	return all[Schedule](ctx, s.db, "SELECT * FROM schedules WHERE agent_id = ? AND next_at IS NOT NULL ORDER BY id", agentID)
}

// ActiveSchedules lists the schedules of all agents that are not paused, soonest first.
func (s *Store) ActiveSchedules(ctx context.Context) ([]Schedule, error) {
	return all[Schedule](ctx, s.db, "SELECT * FROM schedules WHERE paused_for = '' ORDER BY next_at, id")
}

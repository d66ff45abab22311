package store

import (
	"context"
	"time"
)

// A Follow is a pull request whose comments and failed checks come to a conversation.
type Follow struct {
	ID      int64 `bun:",pk,autoincrement"`
	AgentID int64
	// Repository is an address in lower case, without .git.
	Repository string
	// Branch is set for a task's own pull request. Number is 0 until that has been found.
	Branch string
	Number int

	ChannelID, Conversation string
	ChannelName             string `store:"text"`
	// Author is the person on whose behalf the rounds run.
	Author Person `bun:"embed:author_"`
	State  FollowState
	// Since is when the following began, and ActiveAt when something last happened.
	Since, ActiveAt time.Time

	// Rounds counts the rounds, and so names the latest. Unattended counts those since a person last wrote.
	Rounds, Unattended int
	// Seen names the comments and checks that are dealt with.
	Seen []string
	// Outgoing names those of the latest round, until its message is known to have reached the agent.
	Outgoing []string
	// Written has hashes of what agents have written on the pull request, until that is seen there.
	Written []string
}

// FollowState says whether a pull request is polled.
type FollowState string

// The states of a Follow. The row stays, so that nothing comes twice if it is followed again.
const (
	Following FollowState = "following"
	// FollowEnded lasts until the task next writes to GitHub.
	FollowEnded FollowState = "ended"
	// FollowStopped was asked for, and lasts until the opposite is.
	FollowStopped FollowState = "stopped"
)

// AddFollow stores a new Follow and sets its ID.
func (s *Store) AddFollow(ctx context.Context, follow *Follow) error {
	return run(ctx, s.db.NewInsert().Model(follow).Returning("id"))
}

// Follows lists an agent's, in any state, oldest first.
func (s *Store) Follows(ctx context.Context, agentID int64) ([]Follow, error) {
	return all[Follow](ctx, s.db, "SELECT * FROM follows WHERE agent_id = ? ORDER BY id", agentID)
}

// ActiveFollows lists those of all agents that are polled.
func (s *Store) ActiveFollows(ctx context.Context) ([]Follow, error) {
	return all[Follow](ctx, s.db, "SELECT * FROM follows WHERE state = ? ORDER BY id", Following)
}

// Follow returns one by its id.
func (s *Store) Follow(ctx context.Context, id int64) (Follow, error) {
	return one[Follow](ctx, s.db, "SELECT * FROM follows WHERE id = ?", id)
}

// ChangeFollow reads, changes and stores a Follow in one step. change must not use the Store.
func (s *Store) ChangeFollow(ctx context.Context, id int64, change func(*Follow)) (follow Follow, err error) {
	err = s.transact(ctx, func(tx *transaction) {
		if tx.scan(&follow, "SELECT * FROM follows WHERE id = ?", id) {
			change(&follow)
			tx.run(tx.NewUpdate().Model(&follow).WherePK())
		}
	})
	return follow, err
}

// FirstAuthor returns who wrote the oldest message of a task that is still kept.
func (s *Store) FirstAuthor(ctx context.Context, task Task) (Person, error) {
	first, err := one[Message](ctx, s.db, "SELECT * FROM messages WHERE agent_id = ? AND tree = ? ORDER BY id LIMIT 1", task.AgentID, task.Tree())
	return first.Author, err
}

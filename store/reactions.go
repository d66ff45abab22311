package store

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/disclaw/disclaw/internal/notice"
)

// A Reaction shows on a person's message how far it has come.
type Reaction string

// The reactions. The column `mark` derives them from a message's state.
const (
	NoReaction        Reaction = ""
	ReactionSeen      Reaction = "seen"
	ReactionDone      Reaction = "done"
	ReactionFailed    Reaction = "failed"
	ReactionWaiting   Reaction = "waiting"
	ReactionStopped   Reaction = "stopped"
	ReactionThrottled Reaction = "throttled"
	ReactionTooLong   Reaction = "too_long"
)

// justArrived is how long a message without a reaction goes ahead of all others.
const justArrived = 10 * time.Second

// NextToReactTo returns a message of a channel whose reaction is out of date, or ErrNotFound. So that a backlog
// holds up nobody who is watching, those that have just arrived come first, newest first, and then the ones that ran.
// A final reaction waits until the message's posts are out, so it never promises a reply that is not there.
func (s *Store) NextToReactTo(ctx context.Context, channelID string, skip ...int64) (Message, error) {
	return one[Message](ctx, s.db, `SELECT * FROM messages m WHERE place = ? AND id NOT IN (?) AND mark <> shown_mark AND (state IN ('queued', 'running')
		OR NOT EXISTS (SELECT 1 FROM posts WHERE message_id = m.id AND revision > sent_revision))
		ORDER BY iif(origin = '' AND shown_mark = '' AND admitted_at > ?, -id, state NOT IN ('running', 'answered')), id LIMIT 1`,
		channelID, bun.List(append([]int64{0}, skip...)), time.Now().Add(-justArrived))
}

// ReactionShown records which reaction the chat shows on a message. If the record is lost, the reaction is set again.
func (s *Store) ReactionShown(ctx context.Context, messageID int64, reaction Reaction) error {
	return s.execUnsynced(ctx, "UPDATE messages SET shown_mark = ? WHERE id = ?", reaction, messageID)
}

// ShowAsWaiting gives the queued messages that were admitted before a time a Reason of that kind, and
// returns their channels. It also reports whether any younger ones are left.
func (s *Store) ShowAsWaiting(ctx context.Context, before time.Time) (channelIDs []string, more bool, err error) {
	seen, err := all[Message](ctx, s.db, `SELECT id, admitted_at FROM messages INDEXED BY messages_queued WHERE state = 'queued' AND mark = ?`, ReactionSeen)
	var due []int64
	for _, message := range seen {
		if message.AdmittedAt.Before(before) {
			due = append(due, message.ID)
		}
	}
	if err == nil && len(due) > 0 {
		channelIDs, err = all[string](ctx, s.db, "UPDATE messages SET reason = ? WHERE id IN (?) AND state = 'queued' RETURNING place",
			notice.Notice{Kind: notice.Waiting}, bun.List(due))
	}
	return channelIDs, len(due) < len(seen), err
}

package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/uptrace/bun"

	"github.com/disclaw/disclaw/internal/notice"
)

// MessageState is how far a message has come. It is stored once, with the Reason for it. The queue,
// the message's reaction and its status are all read from those two.
type MessageState string

// The states of a message. An Offered one runs only if someone asks for that.
const (
	Offered   MessageState = "offered"
	Queued    MessageState = "queued"
	Running   MessageState = "running"
	Answered  MessageState = "answered"
	Failed    MessageState = "failed"
	Refused   MessageState = "refused"
	Cancelled MessageState = "cancelled"
)

// Finished reports whether the state is final.
func (s MessageState) Finished() bool { return s != Queued && s != Running && s != Offered }

// A Transition is a change of a message's state.
type Transition struct {
	from []MessageState
	To   MessageState
}

// The state machine. A message begins as Queued, Offered or Refused, or as Answered if it is a TypedAnswer.
// It changes in no other way than these.
var (
	Accept  = Transition{[]MessageState{Offered}, Queued}
	Cancel  = Transition{[]MessageState{Offered, Queued}, Cancelled}
	Start   = Transition{[]MessageState{Queued}, Running}
	Requeue = Transition{[]MessageState{Running}, Queued}
	Answer  = Transition{[]MessageState{Running}, Answered}
	Fail    = Transition{[]MessageState{Running}, Failed}
	Refuse  = Transition{[]MessageState{Running}, Refused}
	Stop    = Transition{[]MessageState{Running}, Cancelled}
	Restore = Transition{[]MessageState{Queued, Running}, Offered}
)

// apply begins the update that stores a transition, with the message's Reason and some more of its columns.
// It matches no message that is in another state, so a late event never overwrites an earlier one.
func (t Transition) apply(tx *transaction, message *Message, columns ...string) *bun.UpdateQuery {
	message.State = t.To
	return tx.NewUpdate().Model(message).Column("state", "reason").Column(columns...).Where("state IN (?)", bun.List(t.from))
}

// waitingTrees selects the trees that have a queued message.
const waitingTrees = `SELECT DISTINCT tree FROM messages INDEXED BY messages_queued WHERE state = 'queued'`

// heads selects the next message of each of those: the one whose turn has begun, or else the oldest. So no offered message comes
// between the halves of a turn. The condition is spelled as in the partial index, or SQLite would not use it.
const heads = `SELECT coalesce(max(id) FILTER (WHERE began), min(id)) FROM messages INDEXED BY messages_by_tree
	WHERE state IN ('queued', 'running') AND tree IN (` + waitingTrees + `) GROUP BY tree`

// Claim starts the next message and returns it with its agent. It takes only the next message of a
// tree that is not busy, and prefers the agent with the fewest runs, and then the one served longest ago, so that a busy
// agent cannot starve a quiet one. It returns ErrNotFound when nothing can run now.
func (s *Store) Claim(ctx context.Context, now time.Time, busy []Tree) (message Message, agent Agent, err error) {
	err = s.transact(ctx, func(tx *transaction) {
		var waiting []Tree // Only these are named in the query, which is slow to compile with a thousand.
		tx.scan(&waiting, waitingTrees)
		held := slices.DeleteFunc(waiting, func(tree Tree) bool { return !slices.Contains(busy, tree) })
		tx.scan(&message, `SELECT m.* FROM messages m JOIN agents a ON a.id = m.agent_id
			WHERE m.id IN (`+heads+`) AND m.state = 'queued' AND coalesce(m.not_before <= ?, TRUE) AND a.state = 'ready' AND m.tree NOT IN (?)
			ORDER BY (SELECT count(*) FROM messages r INDEXED BY messages_unfinished
				WHERE r.state IN ('queued', 'running') AND r.state = 'running' AND r.agent_id = m.agent_id),
			a.served_at, m.id LIMIT 1`, now, bun.List(append(held, 0)))
		message.Reason, message.Attempts = notice.Notice{}, message.Attempts+1
		message.Edited = message.Edited && message.CalledTool // otherwise the prompt goes in anew
		tx.run(Start.apply(tx, &message, "attempts", "edited").WherePK())
		tx.scan(&agent, "UPDATE agents SET served_at = ? WHERE id = ? RETURNING *", nextServedAt(tx, now), message.AgentID)
		message.Conversation = cmp.Or(message.Conversation, agent.ChannelID)
		moveConversation(tx, agent)
	})
	return message, agent, err
}

// nextServedAt is now, or else just after the latest claim. The times must keep the order of the claims,
// although several are made with one reading of the clock, and a clock can be set back.
func nextServedAt(tx *transaction, now time.Time) time.Time {
	var latest bun.NullTime
	tx.scan(&latest, "SELECT served_at FROM agents ORDER BY served_at DESC LIMIT 1")
	if next := latest.Add(time.Microsecond); next.After(now) { // the precision of stored times
		return next
	}
	return now
}

// An Ending is everything that changes when a message stops running.
type Ending struct {
	Transition
	// Message carries the reason or the answer, and the counts of attempts.
	Message Message
	// Run is the run that ended, or nil if none began.
	Run *Run
	// Session is the engine's id to continue from; empty leaves the stored one.
	Session string
	// Position is where in it the turn ended, if that is known.
	Position string
	// ContextUsed and ContextSize are the session's, in tokens; 0 leaves the stored ones.
	ContextUsed, ContextSize int64
	Turn                     TurnChange
	Reply                    Reply
	// Pause, if set, follows the Reply of a message that is queued again and partly done. It has the
	// receipt so far, which passes to the message's last post if no other run begins.
	Pause Content
	// LateEdit, if set, follows the Reply if the stored text has been edited and is not Message's.
	LateEdit Content
	// ChangeOptions, if set, is applied to those of the conversation.
	ChangeOptions func(*ConversationOptions)
}

// End stores an outcome together with the posts that tell of it. It returns ErrNotFound unless the message is running.
func (s *Store) End(ctx context.Context, ending Ending) error {
	message := ending.Message
	return s.transact(ctx, func(tx *transaction) {
		tx.mustChange(ending.apply(tx, &message, "not_before", "attempts", "overloads", "answer").WherePK(), ErrNotFound)
		tx.exec("UPDATE posts SET held = FALSE WHERE message_id = ? AND held", message.ID)
		if ending.Run != nil {
			updateRun(tx, ending.Run)
		} else { // a dead process may have left one open
			tx.exec("UPDATE runs SET outcome = ? WHERE message_id = ? AND outcome = ''", outcomeInterrupted, message.ID)
		}
		tx.exec("UPDATE step_details SET status = ? WHERE message_id = ? AND status = ?", StepUnfinished, message.ID, StepRunning)
		if ending.Session != "" {
			setSession(tx, message, ending.Session, ending.Position)
		}
		if ending.ContextUsed > 0 {
			tx.exec("UPDATE sessions SET context_used = ?, context_size = ? WHERE agent_id = ? AND conversation = ?",
				ending.ContextUsed, ending.ContextSize, message.AgentID, message.Conversation)
		}
		if ending.ChangeOptions != nil {
			changeOptions(tx, message.AgentID, message.Conversation, ending.ChangeOptions)
		}
		ending.Turn.apply(tx, message.ID)
		reply := ending.Reply
		if message.State.Finished() {
			reply.Parts = endPause(tx, message, reply.Parts)
		}
		showReply(tx, message, reply)
		if !ending.Pause.isEmpty() {
			tx.run(putPost(tx, pausePost(message, ending.Pause)))
		}
		var missed bool
		if !ending.LateEdit.isEmpty() && tx.scan(&missed, "SELECT edited AND text <> ? FROM messages WHERE id = ?", message.Text, message.ID) && missed {
			tx.run(putPost(tx, Post{Key: "late-edit:" + message.SourceID, ChannelID: message.ChannelID, MessageID: message.ID, Content: ending.LateEdit}))
		}
	})
}

// CancelQueued takes a message out of the queue. One that Began keeps its text, and gets its Reason and these posts.
// The text of any other is forgotten. It returns ErrNotFound unless the message is queued or offered, with the same Began.
func (s *Store) CancelQueued(ctx context.Context, message Message, parts []Content) error {
	message.StopRequested = true
	columns := []string{"stop_requested"}
	if !message.Began {
		message.Text, message.Parts, message.Reason, columns = "", nil, notice.Notice{}, []string{"text", "parts"}
	}
	return s.transact(ctx, func(tx *transaction) {
		tx.mustChange(Cancel.apply(tx, &message, columns...).WherePK().Where("began = ?", message.Began), ErrNotFound)
		showReply(tx, message, Reply{Parts: endPause(tx, message, parts)})
	})
}

// CloseOffer applies Accept or Cancel to the offered messages in a post's channel, and stores the post's
// last revision, which frees its key. It returns ErrNotFound if no post has that key.
func (s *Store) CloseOffer(ctx context.Context, post Post, transition Transition) error {
	return s.transact(ctx, func(tx *transaction) {
		tx.mustChange(raw(tx, "UPDATE posts SET content = ?, revision = revision + 1, key = 'offered:' || id WHERE key = ?", post.Content, post.Key), ErrNotFound)
		tx.run(transition.apply(tx, &Message{}).Where("state = 'offered' AND place = ?", post.ChannelID))
	})
}

// Edit changes a message's text, and returns the message. It returns ErrNotFound if the message is finished or has that text.
func (s *Store) Edit(ctx context.Context, sourceID, text string) (Message, error) {
	return one[Message](ctx, s.db, `UPDATE messages SET text = ?0, edited = began OR state = 'running'
		WHERE source_id = ?1 AND state IN ('offered', 'queued', 'running') AND text <> ?0 RETURNING *`, s.text(text), sourceID)
}

// AddToQueued gives a message another part. It returns ErrNotFound unless the message is queued.
func (s *Store) AddToQueued(ctx context.Context, messageID int64, part Part) error {
	return s.transact(ctx, func(tx *transaction) {
		var message Message
		if tx.scan(&message, "SELECT * FROM messages WHERE id = ? AND state = 'queued'", messageID) {
			message.Parts = append(message.Parts, part)
			tx.run(tx.NewUpdate().Model(&message).Column("parts").WherePK())
		}
	})
}

// AmendRunning stores what a run changes in its message: its parts and CalledTool.
func (s *Store) AmendRunning(ctx context.Context, message Message) error {
	return run(ctx, s.db.NewUpdate().Model(&message).Column("parts", "called_tool").WherePK())
}

// RequestStop records that a message must not run again. It returns ErrNotFound unless it is running.
func (s *Store) RequestStop(ctx context.Context, messageID int64) error {
	return mustChange(ctx, raw(s.db, "UPDATE messages SET stop_requested = TRUE WHERE id = ? AND state = 'running'", messageID), ErrNotFound)
}

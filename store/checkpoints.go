package store

import (
	"context"
	"time"

	"github.com/uptrace/bun"
)

// maxUndoNotes is how many notes wait for one session. Older ones are dropped.
const maxUndoNotes = 10

// A Checkpoint names the snapshots of a tree around a turn, or around an undo of one.
type Checkpoint struct {
	ID int64 `bun:",pk,autoincrement"`
	// Key names it in buttons. It is random, because a restored database hands out ids again.
	Key string
	// Turn is the Key of the turn's checkpoint. An undo shares it, with MessageID and TurnAt.
	Turn      string
	AgentID   int64
	Tree      Tree
	MessageID int64
	ChannelID string `bun:"place"`
	TurnAt    time.Time
	// After is empty while the work goes on, and if it was interrupted.
	Before, After string
	// TakesBack is set on an undo that removes the turn's changes, and not on one that puts them back.
	TakesBack bool
	// Undone says that the turn's changes are removed now.
	Undone bool
	// Gap is set if the changes may include what people did while the turn was not running.
	Gap Gap
	// Rewind is the Turn of the latest rewind that took this turn back along with others.
	Rewind string
	// Private is set on an undo that reaches the work of a private thread other than its own.
	Private bool
	// Unsure are those of its files that a preview may have written.
	Unsure []string `bun:",nullzero"`
}

// A Gap says why a turn stopped running between its two snapshots.
type Gap string

// The kinds of gap.
const (
	GapPaused      Gap = "paused"
	GapInterrupted Gap = "cut-off"
)

// IsTurn is true of a turn's own checkpoint, and false of an undo's.
func (c Checkpoint) IsTurn() bool { return c.Key == c.Turn }

// IsRewind is true of a checkpoint that stands for all the turns of a rewind, or for an undo of that.
func (c Checkpoint) IsRewind() bool { return c.Rewind != "" && c.Rewind == c.Turn }

// InEffect reports whether what happened between Before and After is still in effect.
func (c Checkpoint) InEffect() bool { return c.TakesBack == c.Undone }

// AddCheckpoint stores a turn's checkpoint and sets its ID.
func (s *Store) AddCheckpoint(ctx context.Context, checkpoint *Checkpoint) error {
	return run(ctx, s.db.NewInsert().Model(checkpoint))
}

// BeginUndo stores an undo's checkpoint and sets its ID. In the same transaction it copies Undone to the
// turn's other checkpoints, and leaves note for each session that has had a message in the tree since the turn.
func (s *Store) BeginUndo(ctx context.Context, undo *Checkpoint, note string) error {
	return s.transact(ctx, func(tx *transaction) {
		tx.run(tx.NewInsert().Model(undo))
		tx.exec("UPDATE checkpoints SET undone = ? WHERE agent_id = ? AND ? IN (turn, nullif(rewind, ''))", undo.Undone, undo.AgentID, undo.Turn)
		tx.exec(`INSERT INTO undo_notes (agent_id, conversation, text) SELECT agent_id, conversation, ?1 FROM sessions s
			WHERE agent_id = ?0 AND (conversation = ?2 OR EXISTS (
				SELECT 1 FROM messages WHERE agent_id = ?0 AND conversation = s.conversation AND id >= ?3 AND tree = ?4))`,
			undo.AgentID, s.text(note), undo.ChannelID, undo.MessageID, undo.Tree)
		tx.exec(`DELETE FROM undo_notes WHERE id IN (SELECT id FROM (
			SELECT id, row_number() OVER (PARTITION BY conversation ORDER BY id DESC) AS age FROM undo_notes WHERE agent_id = ?
		) WHERE age > ?)`, undo.AgentID, maxUndoNotes)
	})
}

// JoinTurns makes turns part of a rewind, so that BeginUndo takes them for one.
func (s *Store) JoinTurns(ctx context.Context, rewind Checkpoint, turns []string) error {
	return s.exec(ctx, "UPDATE checkpoints SET rewind = ? WHERE agent_id = ? AND key IN (?)", rewind.Turn, rewind.AgentID, bun.List(turns))
}

// CancelUndo reverses BeginUndo, for an undo that changed nothing.
func (s *Store) CancelUndo(ctx context.Context, undo Checkpoint, note string) error {
	return s.transact(ctx, func(tx *transaction) {
		tx.exec("DELETE FROM checkpoints WHERE id = ?", undo.ID)
		tx.exec("UPDATE checkpoints SET undone = ? WHERE agent_id = ? AND ? IN (turn, nullif(rewind, ''))", !undo.Undone, undo.AgentID, undo.Turn)
		tx.exec("DELETE FROM undo_notes WHERE agent_id = ? AND text = ?", undo.AgentID, s.text(note))
	})
}

// ReplaceUndoNote changes the note that BeginUndo left.
func (s *Store) ReplaceUndoNote(ctx context.Context, agentID int64, old, note string) error {
	return s.exec(ctx, "UPDATE undo_notes SET text = ? WHERE agent_id = ? AND text = ?", s.text(note), agentID, s.text(old))
}

// UpdateCheckpoint stores a checkpoint's snapshots, Gap and Unsure.
func (s *Store) UpdateCheckpoint(ctx context.Context, checkpoint Checkpoint) error {
	return run(ctx, s.db.NewUpdate().Model(&checkpoint).Column("before", "after", "gap", "unsure").WherePK())
}

// Checkpoint returns the checkpoint with this key, or ErrNotFound.
func (s *Store) Checkpoint(ctx context.Context, key string) (Checkpoint, error) {
	return one[Checkpoint](ctx, s.db, "SELECT * FROM checkpoints WHERE key = ?", key)
}

// Checkpoints lists a tree's checkpoints, newest first.
func (s *Store) Checkpoints(ctx context.Context, tree Tree) ([]Checkpoint, error) {
	return all[Checkpoint](ctx, s.db, "SELECT * FROM checkpoints WHERE tree = ? ORDER BY id DESC", tree)
}

// CheckpointOfMessage returns the checkpoint of a message's latest turn. It is zero if there is none.
func (s *Store) CheckpointOfMessage(ctx context.Context, agentID, messageID int64) (Checkpoint, error) {
	return orZero(one[Checkpoint](ctx, s.db, "SELECT * FROM checkpoints WHERE agent_id = ? AND message_id = ? AND key = turn ORDER BY id DESC LIMIT 1", agentID, messageID))
}

// TaskWithName returns a task in any state, or ErrNotFound.
func (s *Store) TaskWithName(ctx context.Context, agentID int64, name string) (Task, error) {
	return one[Task](ctx, s.db, "SELECT * FROM task_trees WHERE agent_id = ? AND name = ?", agentID, name)
}

// DeleteCheckpoint forgets a checkpoint.
func (s *Store) DeleteCheckpoint(ctx context.Context, checkpoint Checkpoint) error {
	return run(ctx, s.db.NewDelete().Model(&checkpoint).WherePK())
}

// UndoNotes lists what a session has yet to be told, oldest first.
func (s *Store) UndoNotes(ctx context.Context, agentID int64, conversation string) ([]string, error) {
	return all[string](ctx, s.db, "SELECT text FROM undo_notes WHERE agent_id = ? AND conversation = ? ORDER BY id", agentID, conversation)
}

// ClearUndoNotes records that a session has been told.
func (s *Store) ClearUndoNotes(ctx context.Context, agentID int64, conversation string) error {
	return s.exec(ctx, "DELETE FROM undo_notes WHERE agent_id = ? AND conversation = ?", agentID, conversation)
}

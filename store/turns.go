package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// MaxSaid and MaxSteps bound a Turn, in bytes and in steps. The latter is above what the audit log
// lets a run do, so only a box that invents events reaches it.
const MaxSaid, MaxSteps = 4 << 20, 25_000

// chunkSize is how many bytes of words a row holds, and so the most that is written a second time when more follow.
const chunkSize = 4096

// A Turn is what an agent has said and done for one message, in order, over all of its runs.
type Turn struct {
	Said  string
	Steps []Step
}

// A Step is something other than words.
type Step struct {
	Kind StepKind
	// At is how many bytes of Said came before it.
	At int
	// Summary is one line, such as "Bash: npm test".
	Summary string `store:"text"`
}

// StepKind tells steps apart.
type StepKind string

// The kinds of Step. MisusedTool is a call that the engine rejected by itself, Steered a message
// that a person added, and Resumed where a later run took the message up.
const (
	UsedTool    StepKind = "tool"
	WasRefused  StepKind = "refused"
	Asked       StepKind = "asked"
	Posted      StepKind = "posted"
	Resumed     StepKind = "resumed"
	MisusedTool StepKind = "misused_tool"
	Steered     StepKind = "steered"
)

// Summaries lists the steps of one kind.
func (t Turn) Summaries(kind StepKind) (summaries []string) {
	for _, step := range t.Steps {
		if step.Kind == kind {
			summaries = append(summaries, step.Summary)
		}
	}
	return summaries
}

// A TurnChange leads from the turn that was stored last to a newer one. Only their difference is
// written, so a long turn costs no more than its length. The zero value changes nothing.
type TurnChange struct {
	From, To Turn
	// Details are those that are new or have changed, oldest first.
	Details []StepDetail
}

func (c TurnChange) apply(tx *transaction, messageID int64) {
	putDetails(tx, messageID, c.Details)
	if from, to := c.From.Said, c.To.Said; from != to {
		at := 0
		for at+chunkSize <= min(len(from), len(to)) && from[at:at+chunkSize] == to[at:at+chunkSize] {
			at += chunkSize
		}
		tx.exec("DELETE FROM turn_words WHERE message_id = ? AND at >= ?", messageID, at)
		for ; at < len(to); at += chunkSize {
			tx.exec("INSERT INTO turn_words VALUES (?, ?, ?)", messageID, at, []byte(to[at:min(at+chunkSize, len(to))]))
		}
	}
	if from, to := c.From.Steps, c.To.Steps; !slices.Equal(from, to) {
		same := 0
		for same < min(len(from), len(to)) && from[same] == to[same] {
			same++
		}
		tx.exec("DELETE FROM turn_steps WHERE message_id = ? AND position >= ?", messageID, same)
		for i, step := range to[same:] {
			tx.exec("INSERT INTO turn_steps VALUES (?, ?, ?, ?, ?)", messageID, same+i, step.Kind, step.At, storable(step.Summary))
		}
	}
}

// TurnOf returns a message's turn as it was stored last.
func (s *Store) TurnOf(ctx context.Context, messageID int64) (turn Turn, err error) {
	if turn.Said, err = s.Said(ctx, messageID, MaxSaid); err == nil {
		turn.Steps, err = all[Step](ctx, s.db, "SELECT kind, at, summary FROM turn_steps WHERE message_id = ? ORDER BY position", messageID)
	}
	return turn, err
}

// Said returns the words of a message's turn. Of a longer one it has at least so many bytes, and may end within a character.
func (s *Store) Said(ctx context.Context, messageID int64, bytes int) (string, error) {
	said, err := one[string](ctx, s.db, "SELECT coalesce(group_concat(text, '' ORDER BY at), '') FROM turn_words WHERE message_id = ? AND at < ?", messageID, bytes)
	return s.text(said), err
}

// SaidOrAnswer returns all of a message's words if they fit in so many bytes, and else only its answer, or their start if it has none.
func (s *Store) SaidOrAnswer(ctx context.Context, message Message, bytes int) (string, error) {
	said, err := s.Said(ctx, message.ID, bytes+1)
	if said == "" || len(said) > bytes {
		said = cmp.Or(message.Answer, strings.ToValidUTF8(said[:min(len(said), bytes)], ""))
	}
	return said, err
}

// PostedMeanwhile returns the latest posts that other conversations have put in a running message's
// channel since its own conversation's last turn, oldest first.
func (s *Store) PostedMeanwhile(ctx context.Context, message Message, limit int) ([]Post, error) {
	// A message that failed before it did anything may never have reached the model. A command carries no posts.
	return all[Post](ctx, s.db, `WITH last AS (
			SELECT id, admitted_at FROM messages WHERE agent_id = ?0 AND conversation = ?1 AND id <= ?2 AND kind <> 'command'
				AND (state = 'answered' OR called_tool) ORDER BY id DESC LIMIT 1),
		seen AS (SELECT newest_post_id FROM runs WHERE message_id IN (SELECT id FROM last) AND outcome <> '' ORDER BY id DESC LIMIT 1)
		SELECT p.* FROM posts p JOIN messages m ON m.id = p.message_id
		WHERE p.id IN (SELECT id FROM (SELECT id FROM posts WHERE place = ?3 ORDER BY position DESC LIMIT ?4)
				UNION SELECT id FROM (SELECT id FROM posts WHERE place = ?3 AND revision > sent_revision ORDER BY id DESC LIMIT ?4))
			AND (m.agent_id <> ?0 OR m.conversation NOT IN (?1, ''))
			AND p.id > coalesce((SELECT * FROM seen), 0) AND p.created_at >= coalesce((SELECT admitted_at FROM last), '')
		ORDER BY p.id`, message.AgentID, message.Conversation, message.ID, message.ChannelID, limit)
}

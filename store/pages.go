package store

import (
	"cmp"
	"context"
	"math"

	"github.com/uptrace/bun"
)

// A Page is a part of a list that begins with the newest. Each query for one walks an index, so it
// costs the same however long the history is.
type Page struct {
	// Before is a message's id, or 0 for the start of the list.
	Before int64
	Size   int
}

func (p Page) before() int64 { return cmp.Or(p.Before, math.MaxInt64) }

// ExcerptLength is how many characters of its text and of its answer an Excerpt keeps.
const ExcerptLength = 4000

// An Excerpt is a message as lists show it, with no more than its author, channel, state and texts.
type Excerpt struct {
	Message
	AgentName string
	// Cut is set if the text or the answer is longer than this.
	Cut bool
}

const (
	selectExcerpts = `SELECT m.id, m.origin, m.via, m.kind, m.agent_id, m.tree, m.conversation, m.place, m.place_name, m.author_name,
			m.sent_at, m.state, m.reason, substr(m.text, 1, ?0) AS text, substr(m.answer, 1, ?0) AS answer,
			length(m.text) > ?0 OR length(m.answer) > ?0 AS cut, (SELECT name FROM agents WHERE id = m.agent_id) AS agent_name `

	pageOfAll          = selectExcerpts + "FROM messages m WHERE m.id < ?1 ORDER BY m.id DESC LIMIT ?2"
	pageOfConversation = selectExcerpts + "FROM messages m WHERE m.agent_id = ?3 AND m.conversation = ?4 AND m.id < ?1 ORDER BY m.id DESC LIMIT ?2"
	pageOfNewest       = selectExcerpts + `FROM conversations c JOIN messages m ON m.id = c.newest_id
		WHERE c.agent_id = ?3 AND c.newest_id < ?1 ORDER BY c.newest_id DESC LIMIT ?2`
	pageOfFinished = selectExcerpts + `FROM messages m INDEXED BY messages_finished WHERE m.state NOT IN ('queued', 'running', 'offered')
		AND (m.finish_order, m.id) < (coalesce((SELECT finish_order FROM messages WHERE id = ?1), ?3), ?1)
		ORDER BY m.finish_order DESC, m.id DESC LIMIT ?2`
	pageOfActions = "SELECT * FROM audit_entries WHERE run_id = ?0 AND id > ?1 ORDER BY id LIMIT ?2"
)

// AllMessages lists the messages of all agents.
func (s *Store) AllMessages(ctx context.Context, page Page) ([]Excerpt, error) {
	return all[Excerpt](ctx, s.db, pageOfAll, ExcerptLength, page.before(), page.Size)
}

// FinishedMessages lists the finished messages of all agents, the one that finished last first.
// The list ends at a Before that has been removed.
func (s *Store) FinishedMessages(ctx context.Context, page Page) ([]Excerpt, error) {
	withoutBefore := int64(math.MaxInt64)
	if page.Before != 0 {
		withoutBefore = -1
	}
	return all[Excerpt](ctx, s.db, pageOfFinished, ExcerptLength, page.before(), page.Size, withoutBefore)
}

// MessagesIn lists the messages of one conversation.
func (s *Store) MessagesIn(ctx context.Context, agentID int64, conversation string, page Page) ([]Excerpt, error) {
	return all[Excerpt](ctx, s.db, pageOfConversation, ExcerptLength, page.before(), page.Size, agentID, storable(conversation))
}

// Conversations lists the newest message of each of an agent's conversations.
func (s *Store) Conversations(ctx context.Context, agentID int64, page Page) ([]Excerpt, error) {
	return all[Excerpt](ctx, s.db, pageOfNewest, ExcerptLength, page.before(), page.Size, agentID)
}

// RunsOf returns the runs of some messages by message id, oldest first.
func (s *Store) RunsOf(ctx context.Context, messageIDs []int64) (map[int64][]Run, error) {
	var runs []Run
	err := s.db.NewSelect().Model(&runs).Where("message_id IN (?)", bun.List(append([]int64{0}, messageIDs...))).Order("id").Scan(ctx)
	byMessage := map[int64][]Run{}
	for _, run := range runs {
		byMessage[run.MessageID] = append(byMessage[run.MessageID], run)
	}
	return byMessage, err
}

// AuditOfRun lists a run's entries that follow the one with the id after, oldest first.
func (s *Store) AuditOfRun(ctx context.Context, runID, after int64, limit int) ([]AuditEntry, error) {
	return all[AuditEntry](ctx, s.db, pageOfActions, runID, after, limit)
}

// Revision differs from its last value whenever a row has changed since. It reads no table: all
// writing goes through one connection, which counts its changes.
func (s *Store) Revision(ctx context.Context) (int64, error) {
	return one[int64](ctx, s.db, "SELECT total_changes()")
}

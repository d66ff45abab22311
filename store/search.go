package store

import (
	"context"
	"strings"

	"github.com/disclaw/disclaw/internal/fulltext"
)

// The table message_index has each message's words under its id. Triggers take a message out of it the moment that its
// text is changed or deleted, but only note in `unindexed` what must go in, so that no message waits for the index.

// One transaction indexes up to so many messages, and stops after so many bytes. All other work waits for it.
const indexBatch, indexBatchBytes = 50, 64 << 10

// Texts are what is searched of a message.
type Texts struct {
	// Asked is its text with what was added, attached or forwarded, and Said is all that the agent said.
	Asked, Said string
}

// IndexMessages indexes some of the messages that wait for that, newest first, and returns how many still wait.
func (s *Store) IndexMessages(ctx context.Context) (waiting int, err error) {
	err = s.transact(ctx, func(tx *transaction) {
		var ids []int64
		tx.scan(&ids, "SELECT id FROM unindexed ORDER BY id DESC LIMIT ?", indexBatch)
		for i, bytes := 0, 0; i < len(ids) && bytes < indexBatchBytes; i++ {
			texts := s.readTexts(tx, ids[i])
			document := fulltext.Document(texts.Asked, texts.Said)
			tx.exec("INSERT INTO message_index (rowid, words) VALUES (?, ?)", ids[i], document)
			tx.exec("DELETE FROM unindexed WHERE id = ?", ids[i])
			bytes += len(document)
		}
		tx.scan(&waiting, "SELECT count(*) FROM unindexed")
	})
	return waiting, err
}

// TextsOf returns a message's texts, or ErrNotFound.
func (s *Store) TextsOf(ctx context.Context, messageID int64) (texts Texts, err error) {
	err = s.transact(ctx, func(tx *transaction) { texts = s.readTexts(tx, messageID) })
	return texts, err
}

func (s *Store) readTexts(tx *transaction, messageID int64) Texts {
	var message Message
	var said string
	tx.scan(&message, "SELECT text, parts, answer FROM messages WHERE id = ?", messageID)
	tx.scan(&said, "SELECT coalesce(group_concat(text, '' ORDER BY at), '') FROM turn_words WHERE message_id = ?", messageID)
	if said = s.text(said); !strings.Contains(said, message.Answer) { // which is all that earlier versions kept
		said = strings.TrimSpace(said + "\n" + message.Answer)
	}
	asked := []string{message.Text}
	for _, part := range message.Parts {
		if part.Kind == Addition || part.Kind == Attached || part.Kind == Forward || part.Kind == PullComment {
			asked = append(asked, s.text(part.Path), part.Text)
		}
	}
	return Texts{Asked: strings.TrimSpace(strings.Join(asked, "\n")), Said: said}
}

// Search lists the indexed messages that match, newest first. An agentID of 0 stands for all agents.
func (s *Store) Search(ctx context.Context, query fulltext.Query, agentID int64, page Page) ([]Excerpt, error) {
	if len(query) == 0 {
		return nil, nil
	}
	return all[Excerpt](ctx, s.db, selectExcerpts+`FROM message_index i CROSS JOIN messages m ON m.id = i.rowid
		WHERE message_index MATCH ?4 AND i.rowid < ?1 AND ?3 IN (0, m.agent_id) AND m.agent_id IN (SELECT id FROM agents WHERE state = 'ready')
		ORDER BY i.rowid DESC LIMIT ?2`, ExcerptLength, page.before(), page.Size, agentID, query.Match())
}

package store

import (
	"context"
	"errors"
)

// needsScrubFact is set while the files may still hold erased text.
const needsScrubFact = "unscrubbed"

const setSecureDelete = "INSERT INTO message_index (message_index, rank) VALUES ('secure-delete', ?)"

// EraseAgent removes an agent with every row that belongs to it, and the posts and facts that
// only its channels or its Key tie to it. A fact is about a channel if its key ends in "/" and the
// channel's id. Its channel becomes an OrphanedChannel. Scrub must follow.
func (s *Store) EraseAgent(ctx context.Context, agent Agent) error {
	const withChannels = `WITH channels (id) AS (
		SELECT channel_id FROM agents WHERE id = ?0 AND channel_id IS NOT NULL
		UNION SELECT place FROM messages WHERE agent_id = ?0
		UNION SELECT conversation FROM sessions WHERE agent_id = ?0
		EXCEPT SELECT channel_id FROM agents WHERE id <> ?0) `
	return s.transact(ctx, func(tx *transaction) {
		tx.exec(withChannels+"DELETE FROM posts WHERE message_id IS NULL AND (place IN channels OR key GLOB ?1)", agent.ID, agent.Key("*"))
		tx.exec(withChannels+"DELETE FROM facts WHERE key GLOB ?1 OR EXISTS (SELECT 1 FROM channels WHERE key GLOB '*/' || channels.id)", agent.ID, agent.Key("*"))
		tx.exec(`INSERT INTO vacancies SELECT id, coalesce(channel_id, ''), iif(channel_id IS NULL, name, ''), created_at, deleted_at
			FROM agents WHERE id = ? AND (channel_id IS NOT NULL OR channel_pending)`, agent.ID)
		// Taking each word out of the index by itself could take minutes. Scrub writes the index anew instead.
		tx.exec(setSecureDelete, 0)
		tx.exec("DELETE FROM agents WHERE id = ?", agent.ID)
		tx.exec(setSecureDelete, 1)
		tx.exec("INSERT OR REPLACE INTO facts VALUES (?, ?)", needsScrubFact, agent.ID)
	})
}

// Scrub takes erased text out of the database's files, if any has been erased since it last did.
func (s *Store) Scrub(ctx context.Context) error {
	erased, err := s.Fact(ctx, needsScrubFact)
	if err != nil || erased == "" {
		return err
	}
	if err := errors.Join(s.removeUpgradeCopy(), s.ExpireCopies()); err != nil {
		return err
	}
	if err := s.exec(ctx, "INSERT INTO message_index (message_index) VALUES ('optimize')"); err != nil {
		return err
	}
	// secure_delete misses the copies that a row leaves behind when it moves between pages.
	if err := s.exec(ctx, "VACUUM"); err != nil {
		return err
	}
	var blocked, frames, moved int
	if err := s.db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &frames, &moved); err != nil {
		return err
	}
	if blocked != 0 {
		return errors.New("another program is reading the database, so its log cannot be emptied")
	}
	return s.exec(ctx, "DELETE FROM facts WHERE key = ? AND value = ?", needsScrubFact, erased)
}

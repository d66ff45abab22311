package store

import (
	"context"

	"github.com/uptrace/bun"
)

// An AddressSource says where a web address came from.
type AddressSource string

// The sources.
const (
	WrittenByPerson AddressSource = "person"
	FoundOnWeb      AddressSource = "web"
	// FoundViaAgent is for the links that go back to a page whose address the agent composed.
	FoundViaAgent AddressSource = "via-agent"
)

// AddAddresses stores the digests of web addresses, and keeps the agent's newest of that source.
func (s *Store) AddAddresses(ctx context.Context, agentID int64, source AddressSource, digests []string, keep int) error {
	list, err := jsonText(digests)
	if err != nil || len(digests) == 0 {
		return err
	}
	return s.transact(ctx, func(tx *transaction) {
		tx.exec("INSERT OR REPLACE INTO addresses (agent_id, source, digest) SELECT ?, ?, value FROM json_each(?)", agentID, source, list)
		tx.exec(`DELETE FROM addresses WHERE id IN (
			SELECT id FROM addresses WHERE agent_id = ? AND source = ? ORDER BY id DESC LIMIT -1 OFFSET ?)`, agentID, source, keep)
	})
}

// AddressSource returns where an address came from, or "" if it is unknown. Of several sources, it
// returns the first in the list above.
func (s *Store) AddressSource(ctx context.Context, agentID int64, digest string) (AddressSource, error) {
	return orZero(one[AddressSource](ctx, s.db, `SELECT source FROM addresses WHERE agent_id = ? AND digest = ?
		ORDER BY source = ? DESC, source = ? DESC LIMIT 1`, agentID, digest, WrittenByPerson, FoundOnWeb))
}

// TextsByPeople returns what people have written to an agent: its schedules and watches, and its
// latest messages. While it has a delegation from another agent, that includes what they wrote to the
// agent at the start of the chain.
func (s *Store) TextsByPeople(ctx context.Context, agentID int64, maxMessages int) ([]string, error) {
	agentIDs, err := all[int64](ctx, s.db, `SELECT ?0 UNION SELECT m.agent_id FROM delegations d JOIN messages m ON m.source_id = d.chain
		WHERE d.receiver_id = ?0`, agentID)
	if err != nil {
		return nil, err
	}
	texts, err := all[string](ctx, s.db, `SELECT prompt FROM schedules WHERE agent_id IN (?0) AND NOT by_agent
		UNION ALL SELECT prompt FROM watches WHERE agent_id IN (?0)`, bun.List(agentIDs))
	if err != nil {
		return nil, err
	}
	messages, err := all[Message](ctx, s.db, `SELECT origin, text, parts FROM messages WHERE agent_id IN (?) AND (origin IN (?) OR parts LIKE '[%')
		ORDER BY id DESC LIMIT ?`, bun.List(agentIDs), bun.List([]Origin{FromChat, FromCommand, FromAPI}), maxMessages)
	for _, message := range messages {
		if message.IsFromPerson() || message.Origin == FromAPI {
			texts = append(texts, message.Text)
		}
		for _, part := range message.Parts {
			if part.Kind == Addition || part.ByPerson {
				texts = append(texts, part.Text)
			}
		}
	}
	return texts, err
}

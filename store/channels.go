package store

import (
	"context"
	"time"

	"github.com/uptrace/bun"
)

// NoChannel is the channel, and the conversation, of a message to an agent that has no channel.
// What is posted there is shown to nobody.
const NoChannel = ""

// An OrphanedChannel is the channel of a deleted agent, until the chat has deleted that too.
type OrphanedChannel struct {
	bun.BaseModel `bun:"table:vacancies"`

	// ID, Name, CreatedAt and DeletedAt were the agent's.
	ID int64 `bun:",pk"`
	// ChannelID is empty if the channel was pending. It may have been made all the same, just
	// before a crash, and only then is Name kept, to find it by.
	ChannelID string
	Name      string
	CreatedAt time.Time
	DeletedAt time.Time `bun:",nullzero"`
}

// OrphanedChannels lists them, the oldest agent's first. It leaves out one that another agent has adopted.
func (s *Store) OrphanedChannels(ctx context.Context) ([]OrphanedChannel, error) {
	return all[OrphanedChannel](ctx, s.db, "SELECT * FROM vacancies v WHERE NOT EXISTS (SELECT 1 FROM agents a WHERE a.channel_id = v.channel_id) ORDER BY id")
}

// DeleteOrphanedChannel forgets the channel of a deleted agent.
func (s *Store) DeleteOrphanedChannel(ctx context.Context, agentID int64) error {
	return run(ctx, s.db.NewDelete().Model(&OrphanedChannel{ID: agentID}).WherePK())
}

// moveConversation moves the conversation that an agent had without a channel to its new channel.
// The agent must have no active run, since that would keep using the old conversation.
func moveConversation(tx *transaction, agent Agent) {
	const withoutChannel = " WHERE agent_id = ?0 AND conversation = ?1"
	args, found := []any{agent.ID, NoChannel, agent.ChannelID}, false
	if agent.ChannelID != NoChannel && tx.scan(&found, "SELECT EXISTS (SELECT 1 FROM conversations"+withoutChannel+" UNION ALL SELECT 1 FROM sessions"+withoutChannel+")", args...) && found {
		tx.exec("INSERT OR IGNORE INTO sessions SELECT agent_id, ?2, engine_id, context_used, context_size, last_message_id FROM sessions"+withoutChannel, args...)
		tx.exec("UPDATE OR IGNORE conversation_options SET conversation = ?2"+withoutChannel, args...)
		tx.exec("UPDATE undo_notes SET conversation = ?2"+withoutChannel, args...)
		tx.exec("DELETE FROM sessions"+withoutChannel, args...)
		tx.exec("UPDATE messages SET conversation = ?2"+withoutChannel, args...)
	}
}

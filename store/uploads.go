package store

import (
	"context"

	"github.com/uptrace/bun"
)

// An Upload is a file that DisClaw saved in an agent's inbox.
type Upload struct {
	AgentID int64
	// Path is relative to the workspace.
	Path string
	// Digest and Size are those of the file as it was saved.
	Digest string
	Size   int64
	// ChannelID is where it was sent.
	ChannelID string `bun:"place"`
	// Waiting is set while a message that has it is unfinished, and InSession while a session that has it goes on.
	Waiting   bool `bun:",scanonly"`
	InSession bool `bun:",scanonly"`
}

// AddUpload records a file. It belongs to the conversation's present session until BindUploads says otherwise.
func (s *Store) AddUpload(ctx context.Context, upload Upload, conversation string) error {
	return run(ctx, s.db.NewInsert().Model(&upload).Value("session", sessionOf, upload.AgentID, conversation))
}

const sessionOf = "(SELECT engine_id FROM sessions WHERE agent_id = ? AND conversation = ?)"

// BindUploads gives files to a conversation's present session.
func (s *Store) BindUploads(ctx context.Context, agentID int64, conversation string, paths []string) error {
	return s.exec(ctx, "UPDATE uploads SET session = "+sessionOf+" WHERE agent_id = ? AND path IN (?)",
		agentID, conversation, agentID, bun.List(paths))
}

// Uploads lists an agent's, oldest first.
func (s *Store) Uploads(ctx context.Context, agentID int64) ([]Upload, error) {
	return all[Upload](ctx, s.db, `WITH unfinished AS MATERIALIZED (
			SELECT parts FROM messages WHERE state IN ('queued', 'running') AND agent_id = ?0
			UNION ALL SELECT parts FROM messages INDEXED BY messages_offered WHERE state = 'offered' AND agent_id = ?0)
		SELECT agent_id, path, digest, size, place,
			EXISTS (SELECT 1 FROM unfinished WHERE instr(parts, u.path)) AS waiting,
			coalesce(session IN (`+sessionsBehind("")+`), FALSE) AS in_session
		FROM uploads u WHERE agent_id = ?0 ORDER BY id`, agentID)
}

// DeleteUpload forgets a file.
func (s *Store) DeleteUpload(ctx context.Context, upload Upload) error {
	return s.exec(ctx, "DELETE FROM uploads WHERE agent_id = ? AND path = ?", upload.AgentID, upload.Path)
}

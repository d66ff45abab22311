package store

import "context"

// A PackageChange is a new list of an agent's packages, whose image is still to be built.
type PackageChange struct {
	ID       string   `json:"id"`
	Packages []string `json:"packages"`
	// ChannelID is where it was asked for, and MessageID in which turn, if not with a command.
	ChannelID string `json:"channel_id"`
	MessageID int64  `json:"message_id"`
}

// EndDelays makes an agent's queued messages due.
func (s *Store) EndDelays(ctx context.Context, agentID int64) error {
	return s.exec(ctx, "UPDATE messages SET not_before = NULL WHERE agent_id = ? AND state = 'queued'", agentID)
}

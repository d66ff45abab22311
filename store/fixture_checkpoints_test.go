package store

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func fillCheckpoints(t *testing.T, s *Store, agent Agent) {
	turn := Checkpoint{Key: "TURN", Turn: "TURN", AgentID: agent.ID, Tree: agent.Tree(), MessageID: 1, ChannelID: "100", TurnAt: agent.CreatedAt, Before: "a", After: "b"}
	require.NoError(t, s.AddCheckpoint(t.Context(), &turn))
	undo := turn
	undo.ID, undo.Key, undo.Before, undo.After, undo.TakesBack, undo.Undone = 0, "UNDO", "b", "a", true, true
	require.NoError(t, s.BeginUndo(t.Context(), &undo, "A turn was undone."))
}

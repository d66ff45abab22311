package store

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckpointsFromBeforeTasksAreOfTheAgentsOwnTree(t *testing.T) {
	path := filepath.Join(t.TempDir(), "disclaw.db")
	load(t, "testdata/schema-0011.sql", path)
	s := open(t, path)
	turn, err := s.Checkpoint(t.Context(), "TURN")
	require.NoError(t, err)
	all, err := s.Checkpoints(t.Context(), Agent{ID: turn.AgentID}.Tree())
	require.NoError(t, err)
	require.Len(t, all, 2)
}

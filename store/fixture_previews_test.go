package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func fillPreviews(t *testing.T, s *Store, agent Agent) {
	require.NoError(t, s.PutPreview(t.Context(), Preview{
		ID: "abcdefghijklmnopqrstuvwxyz", AgentID: agent.ID, Tree: agent.Tree(), ChannelID: "100", Command: "npm run dev", Port: 5173,
		ProfileHash: "5ca1ab1e", NeededConsent: true, Failure: "It exited with code 1.", Output: "vite: not found",
		StartedAt: time.Date(2026, time.March, 2, 9, 30, 0, 0, time.UTC),
	}))
}

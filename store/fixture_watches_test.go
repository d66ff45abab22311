package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func fillWatches(t *testing.T, s *Store, agent Agent) {
	require.NoError(t, s.AddWatch(t.Context(), &Watch{
		AgentID: agent.ID, Glob: "notes/*.md", Prompt: "Sum up.", Author: Person{ID: "1", Name: "owner", Roles: []string{"7"}, Owner: true},
		BusyAt: time.Date(2026, time.March, 2, 9, 30, 0, 0, time.UTC), Firings: 1,
		Outgoing: map[string]FileChange{"notes/a.md": FileAdded}, Gathered: map[string]FileChange{"notes/b.md": FileDeleted},
		Files: map[string]FileVersion{"notes/a.md": {Size: 5, Modified: 1772443800123456789}},
	}))
}

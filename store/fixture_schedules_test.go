package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func fillSchedules(t *testing.T, s *Store, agent Agent) {
	require.NoError(t, s.AddSchedule(t.Context(), &Schedule{
		AgentID: agent.ID, Author: Person{ID: "1", Name: "owner", Roles: []string{"7"}, Owner: true},
		Timing: "0 9 * * mon-fri", Prompt: "Sum up the new notes.", KeepSession: true, MayStayQuiet: true,
		CreatedAt: agent.CreatedAt, NextAt: agent.CreatedAt.Add(24 * time.Hour), Awaited: "201", Failures: 1,
	}))
}

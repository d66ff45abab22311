package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func fillFollows(t *testing.T, s *Store, agent Agent) {
	at := time.Date(2026, time.March, 2, 9, 30, 0, 0, time.UTC)
	require.NoError(t, s.AddFollow(t.Context(), &Follow{
		AgentID: agent.ID, Repository: "https://git.example/team/notes", Branch: "disclaw/typos", Number: 12,
		ChannelID: "101", Conversation: "101", ChannelName: "typos", Author: Person{ID: "1", Name: "owner", Roles: []string{"7"}, Owner: true},
		State: Following, Since: at, ActiveAt: at, Rounds: 2, Unattended: 1,
		Seen: []string{"comment/5"}, Outgoing: []string{"check/6"}, Written: []string{"5ca1ab1e"},
	}))
}

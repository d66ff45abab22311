package store

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func fillOrphanedChannels(t *testing.T, s *Store, now time.Time) {
	agent := Agent{Name: "gone", ChannelID: "101", CreatedAt: now, DeletedAt: now}
	require.NoError(t, s.AddAgent(t.Context(), &agent))
	require.NoError(t, s.EraseAgent(t.Context(), agent))
}

func TestAConversationMovesIntoTheChannelOnceNoRunIsAtWork(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	agent := Agent{Name: "scout", State: AgentReady, ChannelPending: true, CreatedAt: time.Now()}
	require.NoError(t, s.AddAgent(ctx, &agent))
	for range 2 {
		require.NoError(t, s.AddMessage(ctx, &Message{SourceID: rand.Text(), AgentID: agent.ID, State: Queued, SentAt: time.Now(), AdmittedAt: time.Now()}, Reply{}, nil))
	}
	first, _, err := s.Claim(ctx, time.Now(), nil)
	require.NoError(t, err)
	_, err = s.ChangeAgent(ctx, agent.ID, func(agent *Agent) { agent.ChannelID = "100" })
	require.NoError(t, err)
	require.NoError(t, s.End(ctx, Ending{Transition: Answer, Message: first, Session: "session-1"}))
	require.NoError(t, s.BeginUndo(ctx, &Checkpoint{Key: "undo", AgentID: agent.ID, Tree: agent.Tree(), MessageID: first.ID}, "It was undone."))

	second, _, err := s.Claim(ctx, time.Now(), nil)
	require.NoError(t, err)
	require.Equal(t, "100", second.Conversation)
	require.Equal(t, []string{"100 session-1"}, column(t, s.db, "SELECT conversation || ' ' || engine_id FROM sessions"))
	require.Equal(t, []string{"100"}, column(t, s.db, "SELECT conversation FROM undo_notes"))
	require.Equal(t, []string{"100 2"}, column(t, s.db, "SELECT conversation || ' ' || newest_id FROM conversations"))
}

func TestARestoreCancelsWhatCannotBeOfferedAnywhere(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	agent := Agent{Name: "scout", CreatedAt: time.Now()}
	require.NoError(t, s.AddAgent(ctx, &agent))
	for _, channelID := range []string{"100", NoChannel} {
		require.NoError(t, s.AddMessage(ctx, &Message{SourceID: rand.Text(), AgentID: agent.ID, ChannelID: channelID, State: Queued, SentAt: time.Now(), AdmittedAt: time.Now()}, Reply{}, nil))
	}
	require.NoError(t, s.prepareRestored(ctx))
	require.Equal(t, []string{"offered", "cancelled"}, column(t, s.db, "SELECT state FROM messages ORDER BY id"))
}

func TestARestoreLooksForNoChannelByName(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	for _, agent := range []Agent{{Name: "ready", ChannelID: "100"}, {Name: "pending", ChannelPending: true}} {
		agent.CreatedAt = time.Now()
		require.NoError(t, s.AddAgent(ctx, &agent))
		require.NoError(t, s.EraseAgent(ctx, agent))
	}
	require.NoError(t, s.prepareRestored(ctx))
	require.Equal(t, []string{"100"}, column(t, s.db, "SELECT channel_id FROM vacancies"))
}

func TestAChannelThatWasAdoptedIsNoOrphan(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	fillOrphanedChannels(t, s, time.Now())
	orphans, err := s.OrphanedChannels(ctx)
	require.NoError(t, err)
	require.Len(t, orphans, 1)

	require.NoError(t, s.AddAgent(ctx, &Agent{Name: "gone", ChannelID: orphans[0].ChannelID, CreatedAt: time.Now()}))
	orphans, err = s.OrphanedChannels(ctx)
	require.NoError(t, err)
	require.Empty(t, orphans)
}

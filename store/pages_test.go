package store

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestConversationsFollowTheirNewestMessage(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	scout, other := Agent{Name: "scout", CreatedAt: time.Now()}, Agent{Name: "other", CreatedAt: time.Now()}
	require.NoError(t, s.AddAgent(ctx, &scout))
	require.NoError(t, s.AddAgent(ctx, &other))
	add := func(agent Agent, conversation, text string) Message {
		message := Message{SourceID: rand.Text(), AgentID: agent.ID, Conversation: conversation, Text: text, State: Answered, SentAt: time.Now(), AdmittedAt: time.Now()}
		require.NoError(t, s.AddMessage(ctx, &message, Reply{}, nil))
		return message
	}
	texts := func(excerpts []Excerpt, err error) (texts []string) {
		require.NoError(t, err)
		for _, excerpt := range excerpts {
			texts = append(texts, excerpt.AgentName+" "+excerpt.Text)
		}
		return texts
	}
	add(scout, "channel", "one")
	add(scout, "thread", "two")
	add(other, "channel", "three")
	last := add(scout, "channel", "four")

	require.Equal(t, []string{"scout four", "other three"}, texts(s.AllMessages(ctx, Page{Size: 2})))
	require.Equal(t, []string{"scout four", "scout one"}, texts(s.MessagesIn(ctx, scout.ID, "channel", Page{Size: 9})))
	require.Equal(t, []string{"scout one"}, texts(s.MessagesIn(ctx, scout.ID, "channel", Page{Before: last.ID, Size: 9})))
	require.Equal(t, []string{"scout four", "scout two"}, texts(s.Conversations(ctx, scout.ID, Page{Size: 9})))
	require.Equal(t, []string{"scout two"}, texts(s.Conversations(ctx, scout.ID, Page{Before: last.ID, Size: 9})))

	_, err := s.db.NewDelete().Model(&last).WherePK().Exec(ctx)
	require.NoError(t, err)
	require.Equal(t, []string{"scout two", "scout one"}, texts(s.Conversations(ctx, scout.ID, Page{Size: 9})))
	require.NoError(t, s.EraseAgent(ctx, scout))
	require.Equal(t, []string{"channel"}, column(t, s.db, "SELECT conversation FROM conversations"), "only the other agent's is left")

	add(other, "channel", strings.Repeat("é", ExcerptLength+1))
	excerpts, err := s.AllMessages(ctx, Page{Size: 2})
	require.NoError(t, err)
	require.Equal(t, strings.Repeat("é", ExcerptLength), excerpts[0].Text)
	require.True(t, excerpts[0].Cut)
	require.False(t, excerpts[1].Cut)
}

func TestNoPageScansOrSortsTheHistory(t *testing.T) {
	s := open(t, newPath(t))
	for query, search := range map[string]string{
		pageOfAll:          "INTEGER PRIMARY KEY (rowid<?)",
		pageOfConversation: "messages_history (agent_id=? AND conversation=? AND id<?)",
		pageOfNewest:       "conversations_by_use (agent_id=? AND newest_id<?)",
		pageOfFinished:     "messages_finished (",
		pageOfActions:      "audit_by_run (run_id=? AND id>?)",
	} {
		var steps []struct {
			ID, Parent, Notused int
			Detail              string
		}
		require.NoError(t, s.db.NewRaw("EXPLAIN QUERY PLAN "+query, 1, 2, 3, 4, "five").Scan(t.Context(), &steps))
		require.Contains(t, steps[0].Detail, search)
		for _, step := range steps {
			require.NotRegexp(t, "SCAN|TEMP B-TREE", step.Detail, query)
		}
	}
}

func TestTheRevisionMovesWithWritesOnly(t *testing.T) {
	s := open(t, newPath(t))
	revision := func() int64 {
		revision, err := s.Revision(t.Context())
		require.NoError(t, err)
		return revision
	}
	before := revision()
	_, err := s.Agents(t.Context())
	require.NoError(t, err)
	require.Equal(t, before, revision())
	require.NoError(t, s.SetFact(t.Context(), "key", "value"))
	require.NotEqual(t, before, revision())
}

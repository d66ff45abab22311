package store

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnUpgradeKeepsEachSessionsHistory(t *testing.T) {
	path, fixture := filepath.Join(t.TempDir(), "disclaw.db"), filepath.Join(t.TempDir(), "old.sql")
	script, err := os.ReadFile("testdata/schema-0011.sql")
	require.NoError(t, err)
	// The fixture's first message is copied under new ids into a conversation of its own.
	script = append(script, `CREATE TEMP TABLE m AS SELECT * FROM messages WHERE id = 1;
		INSERT INTO sessions SELECT agent_id, 'thread', 'current', 0, 0 FROM m;
		INSERT INTO messages (id, source_id, origin, via, kind, heading, fresh_session, may_stay_quiet, agent_id, conversation, place, place_name,
			author_id, author_name, author_owner, text, sent_at, admitted_at, state, held_for, stop_requested, attempts, overloads, called_tool, answer, mark, shown_mark)
		SELECT column1, column2, '', '', column3, '', 0, 0, agent_id, 'thread', 'thread', '', '', '', 0, column2, sent_at, admitted_at, 'answered', '', 0, 1, 0, 0, '', 'done', 'done'
		FROM m, (VALUES (101, 'old', ''), (102, 'new', 'reset'), (103, 'one', ''), (104, 'yes', 'answer'), (105, 'two', ''));`...)
	require.NoError(t, os.WriteFile(fixture, script, 0o644))
	load(t, fixture, path)
	s, ctx := open(t, path), t.Context()
	texts := func(messages []Message, err error) (texts []string) {
		require.NoError(t, err)
		for _, message := range messages {
			texts = append(texts, message.Text)
		}
		return texts
	}
	require.Equal(t, []string{"one", "two"}, texts(s.History(ctx, 1, "thread", 10)))
	require.Equal(t, []string{"two", "old"}, texts(s.SessionEnds(ctx, 1, 2)))

	// Only the end of such a session is known in its transcript.
	for after, want := range map[int64]Branch{105: {EngineID: "current"}, 103: {}, 101: {}} {
		require.NoError(t, s.SwitchSession(ctx, 1, "thread", after, "switched"))
		branch, err := s.BranchOf(ctx, Session{AgentID: 1, Conversation: "thread"})
		require.NoError(t, err)
		require.Equal(t, want, branch, after)
	}
}

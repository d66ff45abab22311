package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestARestoreHandsOutNoIDAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lastIDs = "SELECT name || ' ' || seq FROM sqlite_sequence WHERE name IN ('agents', 'messages', 'runs', 'questions', 'audit_entries')"
		var seen []string
		for restores := range 3 { // of one backup, which holds nothing yet
			s := open(t, newPath(t))
			if restores > 0 {
				require.NoError(t, s.prepareRestored(t.Context()))
			}
			agent := Agent{Name: "scout", State: AgentReady}
			require.NoError(t, s.AddAgent(t.Context(), &agent))
			message, run := Message{SourceID: "1", AgentID: agent.ID, State: Running}, Run{}
			require.NoError(t, s.AddMessage(t.Context(), &message, Reply{}, nil))
			require.NoError(t, s.BeginRun(t.Context(), message, &run, "session"))
			require.NoError(t, s.AddQuestion(t.Context(), &Question{MessageID: message.ID}, func(int64) Content { return Content{Text: "May it?"} }))
			require.NoError(t, s.AddAuditEntry(t.Context(), AuditEntry{AgentID: agent.ID, RunID: run.ID, At: time.Now()}))
			require.Less(t, message.ID, int64(1<<53), "JavaScript reads it exactly")
			seen = append(seen, column(t, s.db, lastIDs)...)
			time.Sleep(time.Second)
		}
		slices.Sort(seen)
		require.Len(t, slices.Compact(seen), 15)
	})
}

func snapshotOf(t *testing.T, s *Store) string {
	snapshot, _, err := Snapshot(t.Context(), s.path)
	require.NoError(t, err)
	kept := t.TempDir() + "/snapshot"
	require.NoError(t, os.Rename(snapshot, kept))
	return kept
}

func restoreAgent(t *testing.T, path, snapshot, name string) error {
	r, _, err := BeginAgentRestore(t.Context(), path, name)
	if err != nil {
		return err
	}
	file, err := os.Open(snapshot)
	require.NoError(t, err)
	defer file.Close()
	if _, err = r.Stage(t.Context(), file); err == nil {
		err = r.Commit()
	}
	return errors.Join(err, r.Close())
}

func TestADeletedAgentComesBackWithItsRowsOfEveryTable(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	s := open(t, path)
	fillEveryTable(t, s)
	counts := func(s *Store) map[string][]string {
		rows := map[string][]string{}
		for _, table := range column(t, s.db, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '*index*'") {
			if !slices.Contains([]string{"sqlite_sequence", "facts", "vacancies", "posts", "questions", "delegations", "previews"}, table) {
				rows[table] = column(t, s.db, fmt.Sprintf("SELECT count(*) || '' FROM %s", table))
			}
		}
		return rows
	}
	const spent = "SELECT sum(runs) || ' ' || sum(usd) FROM spending"
	before, spentBefore, snapshot := counts(s), column(t, s.db, spent), snapshotOf(t, s)
	old, err := s.AgentAt(ctx, "100")
	require.NoError(t, err)
	require.NoError(t, s.Close())
	require.ErrorContains(t, restoreAgent(t, path, snapshot, old.Name), "is not overwritten")
	s = open(t, path)
	require.NoError(t, s.EraseAgent(ctx, old))
	permitsNow := counts(s)["permits"]
	require.ErrorIs(t, restoreAgent(t, path, snapshot, old.Name), ErrInUse)
	require.NoError(t, s.Close())

	require.NoError(t, restoreAgent(t, path, snapshot, old.Name))
	s = open(t, path)
	before["permits"] = permitsNow
	require.Equal(t, before, counts(s))
	require.Equal(t, spentBefore, column(t, s.db, spent), "nothing is booked twice")
	require.Equal(t, spentBefore, column(t, s.db, "SELECT sum(runs) || ' ' || sum(usd) FROM total_spending"), "nor in the total")
	require.NoError(t, checkReferences(ctx, s.db))
	require.Equal(t, []string{"answered", "cancelled"}, column(t, s.db, "SELECT state FROM messages ORDER BY id"))
	for _, table := range []string{"checkpoints", "pushes"} {
		require.Empty(t, column(t, s.db, "SELECT 'lost' FROM "+table+" WHERE message_id NOT IN (SELECT id FROM messages)"), table)
	}
	agents, err := s.Agents(ctx)
	require.NoError(t, err)
	agent := agents[0]
	require.NotEqual(t, old.ID, agent.ID, "the buttons of the deleted one stay stale")
	old.ID, old.ChannelID, old.ChannelPending, old.ServedAt = agent.ID, NoChannel, true, agent.ServedAt
	require.Equal(t, old, agent)
	require.Equal(t, []string{"kept"}, column(t, s.db, "SELECT value FROM facts WHERE key = '"+agent.Key("note")+"'"))

	started := time.Now().UTC().Round(0)
	require.NoError(t, s.NoteFirstStart(ctx, started))
	for id, want := range map[int64]time.Time{agent.ID: started, agent.ID + 1: {}} {
		at, err := s.RestoredAt(ctx, Agent{ID: id}, started.Add(time.Hour))
		require.NoError(t, err)
		require.Equal(t, want, at)
	}

	_, err = s.ChangeAgent(ctx, agent.ID, func(agent *Agent) { agent.ChannelID = "300" })
	require.NoError(t, err)
	require.NoError(t, s.AddMessage(ctx, &Message{SourceID: "301", AgentID: agent.ID, Tree: agent.Tree(), Conversation: "300", State: Queued}, Reply{}, nil))
	_, _, err = s.Claim(ctx, time.Now(), nil)
	require.NoError(t, err)
	require.Equal(t, []string{"session-1"}, column(t, s.db, "SELECT engine_id FROM sessions WHERE conversation = '300'"))

	chosen, err := s.Options(ctx, agent.ID, "300")
	require.NoError(t, err)
	plan, _, err := s.MessageWithAgent(ctx, chosen.PlanID)
	require.NoError(t, err)
	require.Equal(t, agent.ID, plan.AgentID)
	require.Equal(t, ConversationOptions{AgentID: agent.ID, Conversation: "300", Model: "haiku", Effort: "low", Mode: Planning, PlanID: plan.ID}, chosen)
}

func TestAnOfferIsPostedAnewAfterARestore(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	offer := Post{Key: "offer/100", ChannelID: "100", Content: Content{Text: "Run them?"}}
	require.NoError(t, s.PutPost(ctx, offer))
	sent, err := s.NextPost(ctx, "100")
	require.NoError(t, err)
	sent.ChatID = "7"
	require.NoError(t, s.PostSent(ctx, sent))

	require.NoError(t, s.prepareRestored(ctx))
	require.NoError(t, s.PutPost(ctx, offer)) // as the next start does
	next, err := s.NextPost(ctx, "100")
	require.NoError(t, err)
	require.Empty(t, next.ChatID, "the old post may have lost its buttons since the backup")
}

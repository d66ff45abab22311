package store

import (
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

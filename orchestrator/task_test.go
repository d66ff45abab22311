package orchestrator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestAPlanInATaskHoldsOnlyThereAndIsCarriedOutInItsFolder(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.busyScout("a", "b")
		message := r.message("scout", "add a login")
		message.Origin, message.Mode, message.ChannelID = store.FromCommand, store.Planning, "a"
		r.submit(message)
		require.True(t, r.engine.last().Planning)
		r.pass(2 * time.Minute)
		r.writeToScout("b", "other work")
		require.False(t, r.engine.last().Planning)

		posts := r.chat.in("a")
		require.NoError(t, r.click(owner, posts[len(posts)-1], "Approve"))
		require.False(t, r.engine.last().Planning)
		require.Equal(t, ".tasks/a", r.engine.last().Folder)
	})
}

func TestATypedAnswerReachesOnlyItsOwnTask(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.busyScout("a", "b")
		r.engine.script = asking(whichDatabase)
		r.writeToScout("a", "ask")
		r.writeToScout("b", "ask")
		r.pass(5 * time.Second)
		r.writeToScout("b", "SQLite")
		r.pass(2 * time.Minute)
		require.Equal(t, []string{"Which database?", "[]SQLite"}, r.chat.texts("b"))
		require.NoError(t, r.click(owner, r.chat.in("a")[0], "Postgres"))
		r.pass(2 * time.Minute)
		require.Equal(t, []string{"Which database?", "[0]"}, r.chat.texts("a"))
		require.Equal(t, []string{"ask", "ask"}, r.engine.asked())
	})
}

func TestRevokingAccessStopsThatPersonsTasksAndNoOther(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.busyScout("a", "b", "c")
		permit := orchestrator.Permit{Who: stranger.ID, Agent: "scout"}
		r.grant(permit)
		var theirs []string
		for _, thread := range []string{"a", "b", "b"} {
			message := r.messageFrom(stranger, "scout", "theirs")
			message.ChannelID = thread
			theirs = append(theirs, r.submit(message))
		}
		mine := r.writeToScout("c", "mine")
		require.Equal(t, 1, r.revoke(owner, permit))
		require.Equal(t, []store.MessageState{store.Answered}, r.finalStates(mine))
		require.NotContains(t, r.finalStates(theirs...), store.Answered)
		for _, thread := range []string{"a", "b"} {
			require.Contains(t, r.shown(thread), "Stopped, because your access was revoked.")
		}
		require.Equal(t, []string{"theirs", "theirs", "mine"}, r.engine.asked())
	})
}

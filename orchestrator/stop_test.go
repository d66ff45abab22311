package orchestrator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// busyScout has three slots, turns of a minute, and a task in each of the threads.
func (r *fixture) busyScout(taskThreads ...string) {
	r.opts.MaxConcurrent, r.engine.script = 3, after(time.Minute, echo)
	r.start("scout")
	for _, thread := range taskThreads {
		task := store.Task{AgentID: r.agent("scout").ID, ThreadID: thread, Name: thread, State: store.TaskReady}
		require.NoError(r.t, r.opts.Store.AddTask(r.t.Context(), &task, len(taskThreads)))
	}
}

func (r *fixture) writeToScout(channelID, text string) string {
	message := r.message("scout", text)
	message.ChannelID = channelID
	return r.submit(message)
}

func (r *fixture) finalStates(sourceIDs ...string) (states []store.MessageState) {
	r.pass(time.Hour)
	for _, sourceID := range sourceIDs {
		message, err := r.opts.Store.MessageFrom(r.t.Context(), sourceID)
		require.NoError(r.t, err)
		states = append(states, message.State)
	}
	return states
}

func TestStopInAThreadEndsItsQueuedMessageAndNotAColleaguesRun(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.busyScout()
		theirs, mine, next := r.writeToScout("theirs", "one"), r.writeToScout("mine", "two"), r.writeToScout("mine", "three")
		stopped, err := r.StopIn(t.Context(), owner, r.agent("scout"), "mine")
		require.NoError(t, err)
		require.Equal(t, mine, stopped.SourceID)
		require.Equal(t, []store.MessageState{store.Answered, store.Cancelled, store.Answered}, r.finalStates(theirs, mine, next))
		require.Equal(t, []string{"one", "three"}, r.engine.asked())
		require.Equal(t, store.ReactionStopped, r.chat.reactionOn(mine))
	})
}

func TestStopWithNothingHereSaysWhereWorkIs(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.busyScout("a", "b")
		a, b := r.writeToScout("a", "one"), r.writeToScout("b", "two")
		_, err := r.StopIn(t.Context(), owner, r.agent("scout"), "#scout")
		require.Contains(t, render.Words(orchestrator.Explain(err)), "Nothing is running here. **scout** is at work in <#a>, <#b>.")
		_, err = r.StopIn(t.Context(), stranger, r.agent("scout"), "a")
		require.ErrorIs(t, err, orchestrator.ErrNoAccess)
		require.Equal(t, []store.MessageState{store.Answered, store.Answered}, r.finalStates(a, b))
	})
}

func TestStopSteerAndEditsReachOnlyTheirOwnTask(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.busyScout("a", "b")
		own, a, b := r.say("scout", "own"), r.writeToScout("a", "one"), r.writeToScout("b", "two")
		addition := r.message("scout", "and more")
		addition.Origin, addition.ChannelID = store.FromCommand, "b"
		steered, err := r.Steer(t.Context(), addition)
		require.NoError(t, err)
		require.True(t, steered)
		require.NoError(t, r.Edit(t.Context(), b, "two, corrected"))
		for sourceID, isChanged := range map[string]bool{own: false, a: false, b: true} {
			message, err := r.opts.Store.MessageFrom(t.Context(), sourceID)
			require.NoError(t, err)
			require.Equal(t, isChanged, len(message.Parts) == 1, message.Text)
			require.Equal(t, isChanged, message.Edited, message.Text)
		}
		_, err = r.StopIn(t.Context(), owner, r.agent("scout"), "a")
		require.NoError(t, err)
		require.Equal(t, []store.MessageState{store.Answered, store.Cancelled, store.Answered}, r.finalStates(own, a, b))
	})
}

func TestStoppingAnAgentEndsAllItsTurnsAndKeepsTheQueue(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.busyScout("a", "b")
		own, a, b, behind := r.say("scout", "own"), r.writeToScout("a", "one"), r.writeToScout("b", "two"), r.writeToScout("a", "three")
		require.NoError(t, r.Stop(t.Context(), owner, r.agent("scout")))
		require.Equal(t, []store.MessageState{store.Cancelled, store.Cancelled, store.Cancelled, store.Answered}, r.finalStates(own, a, b, behind))
	})
}

func TestStatusKeepsTreesApart(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.busyScout("a", "b", "c", "d")
		for _, thread := range []string{"a", "a", "b", "c", "d"} {
			r.writeToScout(thread, "in "+thread)
		}
		status := func(channelID string) orchestrator.Status {
			status, err := r.Status(t.Context(), owner, r.agent("scout"), channelID)
			require.NoError(t, err)
			return status
		}
		require.Nil(t, status("#scout").Running)
		require.Empty(t, status("#scout").Queued)
		running, queued := orchestrator.CountWork(status("#scout").Trees...)
		require.Equal(t, []int{3, 2}, []int{running, queued})
		require.Equal(t, "in b", status("b").Running.Text)
		require.Empty(t, status("b").Queued)

		why := func(channelID string) string {
			why, err := r.WaitingFor(t.Context(), owner, r.agent("scout"), status(channelID).Queued[0])
			require.NoError(t, err)
			return render.Words(why)
		}
		require.Contains(t, why("a"), "It is behind 1 earlier message in this task.")
		require.Equal(t, "Other agents or tasks are at work, and `max_concurrent_agents` is 3.", why("d"))
	})
}

func TestContinueGoesOnInTheTaskThatWasStopped(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.busyScout("a")
		r.say("scout", "own")
		r.writeToScout("a", "one")
		_, err := r.StopIn(t.Context(), owner, r.agent("scout"), "a")
		require.NoError(t, err)
		r.pass(3 * time.Second)
		posts := r.chat.in("a")
		require.NoError(t, r.click(owner, posts[len(posts)-1], "Continue"))
		r.pass(time.Second)
		status, err := r.Status(t.Context(), owner, r.agent("scout"), "a")
		require.NoError(t, err)
		require.Contains(t, status.Running.Text, "Continue where you left off", "it does not wait for the channel's run")
	})
}

func TestADeletedThreadEndsOnlyItsOwnTasksMessages(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.busyScout("a", "b")
		a, behind, b := r.writeToScout("a", "one"), r.writeToScout("a", "two"), r.writeToScout("b", "three")
		require.NoError(t, r.CancelInChannel(t.Context(), "a"))
		require.Equal(t, []store.MessageState{store.Cancelled, store.Cancelled, store.Answered}, r.finalStates(a, behind, b))
	})
}

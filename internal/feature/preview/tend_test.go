package preview_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestAnIdlePreviewStopsAndStartsOnceForManyRequests(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		id := w.start("one", "npm run dev")
		socket, err := w.previews.Dial(t.Context(), id)
		require.NoError(t, err)
		defer socket.Close()
		simcore.Pass(29 * time.Minute)
		require.Equal(t, preview.Running, w.in("one").State)
		simcore.Pass(2 * time.Minute)
		require.Equal(t, preview.Idle, w.in("one").State, "an open connection is no use")
		require.Zero(t, w.running())

		var requests sync.WaitGroup
		for range 20 {
			requests.Go(func() { assert.Contains(t, w.open(id), "page of") })
		}
		requests.Wait()
		require.Len(t, w.started(), 2)
	})
}

func TestNewSettingsReplaceABoxAndKeepItsLink(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		id := w.start("one", "npm run dev")
		w.previews.ReplaceBoxes()
		simcore.Pass(3 * time.Second)
		require.Zero(t, w.running())
		require.Contains(t, w.open(id), "page of")
		simcore.Pass(time.Minute)
		require.Equal(t, 1, w.running())
	})
}

func TestPeopleKeepAPreviewRunningButSchedulesAndPollingDoNot(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		id := w.start("one", "npm run dev")
		w.say("one", "work")
		simcore.Pass(time.Hour)
		for range 3 {
			simcore.Pass(20 * time.Minute)
			w.say("one", "make it blue")
		}
		for range 23 {
			simcore.Pass(20 * time.Minute)
			w.previews.Touch(id)
		}
		require.Equal(t, 1, w.running())
		require.Len(t, w.started(), 1)
		simcore.Pass(21 * time.Minute)
		require.Zero(t, w.running(), "eight hours after the last turn")

		require.Contains(t, w.say("one", "curl"), "page of", "a turn that connects starts it too")
		simcore.Pass(20 * time.Minute)
		require.NotEmpty(t, w.submit(orchestrator.Message{Agent: "one", ChannelID: "one", Origin: store.FromSchedule, Text: "report"}))
		simcore.Pass(11 * time.Minute)
		require.Zero(t, w.running())
	})
}

func TestTheLongestUnusedPreviewMakesRoomAndNoneInUseDoes(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		first, second := w.start("one", "npm start"), w.start("two", "npm start")
		require.Contains(t, w.say("three", startCall("npm start")), "room for 2 previews")
		_, err := w.previews.In(t.Context(), w.agentIn("three"), "three")
		require.ErrorIs(t, err, preview.ErrNone)

		simcore.Pass(6 * time.Minute)
		w.open(first)
		w.start("three", "npm start")
		require.Equal(t, preview.Running, w.in("one").State)
		require.Equal(t, preview.Idle, w.in("two").State)
		require.Contains(t, w.open(second), "room for 2 previews")
		w.start("one", "npm run dev") // which needs no more room

		simcore.Pass(6 * time.Minute)
		require.Contains(t, w.open(second), "page of")
		require.Equal(t, 2, w.running())
	})
}

func TestACrashIsToldOnceAndDoesNotLoop(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		id := w.start("one", "npm run dev")
		w.started()[0].Print("TypeError: x is null\n")
		w.started()[0].Exit("The command exited with code 1.")
		simcore.Pass(5 * time.Second)
		w.restart()
		for range 3 {
			require.Contains(t, w.open(id), "has failed")
		}
		require.Len(t, w.started(), 1)
		require.Len(t, w.chat.Texts("⚠️"), 1)
		require.Regexp(t, "(?s)code 1.*TypeError", w.chat.Texts("⚠️")[0])
		require.Contains(t, w.say("one", "hello"), "has failed")
		require.Contains(t, w.say("one", "preview_output {}"), "TypeError")

		require.NoError(t, w.previews.Retry(t.Context(), id))
		w.locked(func() { w.startErr = orchestrator.ErrEngineUnavailable })
		require.NotContains(t, w.open(id), "page of")
		w.locked(func() { w.startErr = nil })
		require.Contains(t, w.open(id), "page of", "an outage is not the command's failure")
	})
}

func TestAPreviewOutlastsARestartButNotARestore(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		id := w.start("one", "npm run dev")
		w.stop()
		require.Zero(t, w.running())
		require.Contains(t, w.open(id), "shutting down")
		w.restart()
		require.Zero(t, w.running())
		require.Contains(t, w.open(id), "page of")

		w.stop()
		w.db = simcore.Restored(t, w.db)
		w.restart()
		w.requireNothingLeft(id)
	})
}

func TestAPreviewNeverHasMoreThanItsAgent(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		agent, id := w.agentIn("one"), w.start("one", "npm start")
		w.change(func(agent *store.Agent) { agent.Packages = []string{"sox"} })
		require.Zero(t, w.running())
		require.Contains(t, w.open(id), "[sox]")

		require.NoError(t, w.db.AddApprovals(t.Context(), []store.Approval{{AgentID: agent.ID, Key: "host example.test:443", ApprovedAt: time.Now()}}))
		w.change(func(agent *store.Agent) { agent.Role = "Design" })
		require.Equal(t, 1, w.running())
		_, err := w.consent.Reset(t.Context(), admin, agent)
		require.NoError(t, err)
		simcore.Pass(3 * time.Second)
		require.Zero(t, w.running())
		require.Contains(t, w.open(id), "page of")

		w.change(func(agent *store.Agent) { agent.Profile = "ops" })
		w.requireNothingLeft(id)
	})
}

func TestNothingIsLeftOfAPreviewWhosePlaceIsGone(t *testing.T) {
	for name, end := range map[string]func(*world){
		"a discarded task": func(w *world) { w.press("Discard") },
		"a merged task":    func(w *world) { w.press("Merge") },
		"a cleared task":   func(*world) { simcore.Pass(8 * 24 * time.Hour) },
		"a deleted thread": func(w *world) {
			require.NoError(w.t, w.CancelInChannel(w.t.Context(), "feature"))
			simcore.Pass(time.Second)
		},
		"a deleted agent": func(w *world) {
			_, err := w.agents.Delete(w.t.Context(), admin, w.agentIn("one").ID)
			require.NoError(w.t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				task := w.addTask("feature")
				id, other := w.start("feature", "npm start"), w.start("two", "npm start")
				end(w)
				require.NoDirExists(t, filepath.Join(w.root, "one", task.Folder()))
				require.Contains(t, w.open(other), "page of")
				w.say("two", "stop_preview {}")
				w.requireNothingLeft(id, other)
			})
		})
	}
}

func TestARequestThatWaitsForATasksRemovalStartsNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		task := w.addTask("feature")
		id := w.start("feature", "npm start")
		resume := w.PauseServers(task.Tree())
		simcore.Pass(time.Millisecond)
		page := make(chan string)
		go func() { page <- w.open(id) }()
		simcore.Pass(time.Millisecond)
		_, err := w.db.ChangeTask(t.Context(), task.ID, func(task *store.Task) { task.State = store.TaskEnded })
		require.NoError(t, err)
		require.NoError(t, os.Remove(filepath.Join(w.root, "one", task.Folder())))
		resume()
		require.Contains(t, <-page, "There is no preview")
		w.requireNothingLeft(id)
	})
}

func TestAPreviewThatIsStoppedAtALimitTellsItsChannelWhy(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		id := w.start("one", "npm run dev")
		w.Servings(w.agentIn("one").ID)[0].EndAtLimit(orchestrator.Problem("The disk is nearly full."))
		simcore.Pass(5 * time.Second)
		require.Len(t, w.chat.Texts("⚠️"), 1)
		require.Contains(t, w.chat.Texts("⚠️")[0], "The disk is nearly full.")
		require.Contains(t, w.open(id), "The disk is nearly full.")
		require.Zero(t, w.running())
	})
}

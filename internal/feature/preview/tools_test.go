package preview_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestAnAgentStartsReachesReadsReplacesAndStopsItsPreview(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		result := w.say("one", startCall("npm run dev"))
		id := w.in("one").ID
		require.Regexp(t, `(?s)http://localhost:5173.*/preview.*listening`, result)
		require.NotContains(t, result, id)
		require.Contains(t, w.open(id), "page of npm run dev")
		require.Contains(t, w.say("one", "curl"), "page of npm run dev")
		require.Contains(t, w.say("a thread", "hello"), "is running. You reach it at http://localhost:5173")
		require.NotContains(t, w.say("two", "curl"), "page of")
		w.started()[0].Print("GET / 200\n")
		require.Contains(t, w.say("one", "preview_output {}"), "listening\nGET / 200")

		require.Equal(t, id, w.start("one", "npm start"))
		require.Contains(t, w.open(id), "page of npm start")
		require.Equal(t, 1, w.running())

		require.Contains(t, w.say("one", "stop_preview {}"), "is stopped")
		w.requireNothingLeft(id)
		require.Contains(t, w.say("one", "stop_preview {}"), "There is no preview")
		require.Contains(t, w.say("one", "preview_output {}"), "There is no preview")
		require.NotEqual(t, id, w.start("one", "npm start"), "a stopped preview's links stay dead")
	})
}

func TestBadInputIsExplainedAndLeavesThePreviewRunning(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start("one", "npm run dev")
		for input, want := range map[string]string{
			`[]`:                                "as a string",
			`{"command": "x", "port": "80"}`:    "whole number",
			`{"command": " ", "port": 80}`:      "Give the `command`",
			`{"command": "x"}`:                  "from 1 to 65535",
			`{"command": "x", "port": 65536}`:   "from 1 to 65535",
			`{"command": "x", "port": 17878}`:   "Choose another",
			`{"command": "\u0000", "port": 80}`: "NUL",
			`{"command": "` + strings.Repeat("x", 2001) + `", "port": 80}`: "the limit is 2000",
		} {
			require.Contains(t, w.say("one", "start_preview "+input), want)
		}
		require.Len(t, w.started(), 1)
		require.Equal(t, 1, w.running())
	})
}

func TestTheCommandIsJudgedAsBashIs(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addTask("feature")
		for channel, command := range map[string]string{"one": "ssh example.test", "feature": "echo x > /workspace/other.txt"} {
			require.NotEmpty(t, w.say(channel, startCall(command)))
			entries, err := w.db.Audit(t.Context(), 0, 1)
			require.NoError(t, err)
			require.Equal(t, "start_preview: "+command, entries[0].Summary)
			require.True(t, entries[0].Refused)
		}

		require.Empty(t, w.say("one", startCall("npm publish")))
		require.Contains(t, w.chat.Texts("🔐")[0], "npm publish")
		w.press("Deny")

		w.change(func(agent *store.Agent) { agent.Profile = "researcher" })
		require.Contains(t, w.say("one", startCall("npm run dev")), "no such tool")
		w.submit(orchestrator.Message{Agent: "two", ChannelID: "two", Text: startCall("npm run dev"), Mode: store.Planning})
		require.Contains(t, strings.Join(w.chat.Texts(""), ""), orchestrator.NotWhilePlanning)
		require.Empty(t, w.started())
		w.requireNothingLeft()
	})
}

func TestACommandThatNeededConsentNeverRunsAgainByItself(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.say("one", startCall("npm publish && npm start"))
		w.press("Allow once")
		id := w.in("one").ID
		require.Contains(t, w.open(id), "page of")

		w.restart()
		require.NoError(t, w.previews.Retry(t.Context(), id))
		require.Contains(t, w.open(id), "Ask the agent to start it")
		require.Contains(t, w.say("one", "curl"), "has stopped")
		w.previews.SetLinks(struct{ preview.Links }{}) // which must not be asked for a link
		shown, err := w.previews.Show(t.Context(), writer, w.agentIn("one"), "one")
		require.NoError(t, err)
		require.ErrorContains(t, shown.Notice, "needs an admin's consent to run again")
		require.Len(t, w.started(), 1)
	})
}

func TestAFailedStartGivesTheOutputAndKeepsOnlyLinksThatPeopleHave(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		setFailure := func(err error) { w.locked(func() { w.startErr = err }) }
		failure := &orchestrator.ServerError{Cause: "The command exited with code 127.", Output: "vite: not found"}
		setFailure(failure)
		require.Regexp(t, "(?s)code 127.*vite: not found", w.say("one", startCall("vite")))
		w.requireNothingLeft()

		setFailure(nil)
		id := w.start("one", "npm run dev")
		setFailure(failure)
		require.Contains(t, w.say("one", startCall("vite")), "did not start")
		require.Equal(t, preview.Failed, w.in("one").State)
		setFailure(nil)
		require.Equal(t, id, w.start("one", "npm run dev"))
		require.Contains(t, w.open(id), "page of")
	})
}

func TestStoppingTheAgentWhileItsPreviewStartsLeavesNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		require.NoError(t, w.Submit(t.Context(), orchestrator.Message{SourceID: "a", Agent: "one", ChannelID: "one", From: writer, Text: startCall("npm start")}))
		simcore.Pass(time.Second / 2)
		require.Equal(t, preview.Starting, w.in("one").State)
		require.NoError(t, w.Stop(t.Context(), writer, w.agentIn("one")))
		simcore.Pass(5 * time.Second)
		w.requireNothingLeft()
	})
}

func TestATurnStartsAPreviewOnlySoOften(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.say("one", `keep-starting {"command": "npm start", "port": 5173}`)
		simcore.Pass(time.Minute)
		require.Contains(t, strings.Join(w.chat.Texts("> "), ""), "may start a preview 20 times")
		require.Len(t, w.started(), 20)
		require.Equal(t, 1, w.running())
		w.start("one", "npm run dev")
	})
}

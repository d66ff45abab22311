package web

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func untilStopped(ctx context.Context, _ string, host orchestrator.Host) string {
	select {
	case <-time.After(5 * time.Second):
		host.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: "So far"})
	case <-ctx.Done():
	}
	<-ctx.Done()
	return ""
}

func TestTheQueueIsBoundedAndStopEndsOnlyTheRunItNames(t *testing.T) {
	withFixture(t, untilStopped, func(t *testing.T, f fixture) {
		for range maxWaitingJobs + 3 {
			f.say("one", "one", strings.Repeat("x", maxJobText+1))
		}
		queue := read[api.Queue](f, "/queue")
		require.Len(t, queue.Running, 1)
		require.Len(t, queue.Waiting, maxWaitingJobs)
		assert.Equal(t, maxWaitingJobs+2, queue.WaitingCount)
		assert.Len(t, queue.Running[0].Text, maxJobText)
		assert.Contains(t, queue.Waiting[0].Status, "one message at a time")

		first, second := queue.Running[0].ID, queue.Waiting[0].ID
		assert.Equal(t, http.StatusConflict, f.post("", "/messages/%d/stop", second))
		assert.Equal(t, http.StatusOK, f.post("", "/messages/%d/stop", first))
		assert.Equal(t, http.StatusConflict, f.post("", "/messages/%d/stop", first))
		assert.Equal(t, second, read[api.Queue](f, "/queue").Running[0].ID)
		assert.Equal(t, "stopped", read[api.Runs](f, "/messages/%d/runs", first).Runs[0].Outcome)
	})
}

func TestAQuestionTakesOnlyItsOwnActions(t *testing.T) {
	script := func(ctx context.Context, text string, host orchestrator.Host) string {
		answer, _ := host.Ask(ctx, orchestrator.Question{
			Text: notice.Markdown(text), Many: true, FreeText: true, Options: []orchestrator.Option{{Label: "A"}, {Label: "B"}},
			Files: []store.File{{Name: "in-full.txt", Data: []byte(text + " in full")}},
		})
		return fmt.Sprint(answer.Picked, answer.Text)
	}
	withFixture(t, script, func(t *testing.T, f fixture) {
		f.say("one", "one", "Which?")
		f.say("two", "two", "What?")
		open := read[api.Questions](f, "/questions").Questions
		require.Len(t, open, 2)
		own, other := open[0], open[1]
		assert.Equal(t, "two", other.Agent)
		assert.True(t, own.Shortened)
		assert.Equal(t, "Which? in full", read[api.FullText](f, "/questions/%d/text", own.ID).Text)

		reply := func(to api.Question, action, rest string) int {
			return f.post(fmt.Sprintf(`{"action": %q, %s}`, action, rest), "/questions/%d/answer", to.ID)
		}
		for _, bad := range [][2]string{
			{other.Menu.Action, `"picked": [0]`}, {fmt.Sprint("stop:", own.Message), `"text": ""`}, {"", `"text": ""`},
			{own.Menu.Action, `"picked": []`}, {own.Menu.Action, `"picked": [2]`}, {own.Menu.Action, `"picked": [-1]`},
			{own.Buttons[0].Action, `"text": " "`}, {own.Buttons[0].Action, `"text": "` + strings.Repeat("x", maxReplyLength+1) + `"`},
		} {
			assert.Equal(t, http.StatusBadRequest, reply(own, bad[0], bad[1]), "%.60s", bad)
		}
		require.Len(t, read[api.Questions](f, "/questions").Questions, 2)

		assert.Equal(t, http.StatusOK, reply(own, own.Menu.Action, `"picked": [1, 0, 1]`))
		assert.Equal(t, http.StatusConflict, reply(own, own.Menu.Action, `"picked": [0]`))
		assert.Equal(t, http.StatusOK, reply(other, other.Buttons[0].Action, `"text": "Neither"`))
		assert.Equal(t, "[0 1]", read[api.Runs](f, "/messages/%d/runs", own.Message).Message.Answer)
		assert.Equal(t, "[]Neither", read[api.Runs](f, "/messages/%d/runs", other.Message).Message.Answer)
	})
}

// An eventCounter is a client of the stream.
type eventCounter struct {
	*httptest.ResponseRecorder
	events atomic.Int32
}

func (c *eventCounter) Flush() { c.events.Add(1) }

func TestStreamsTellOfChangesAndAreBounded(t *testing.T) {
	withFixture(t, untilStopped, func(t *testing.T, f fixture) {
		ctx, hangUp := context.WithCancel(t.Context())
		var streams sync.WaitGroup
		var client *eventCounter
		for range maxStreams {
			own := &eventCounter{ResponseRecorder: httptest.NewRecorder()}
			streams.Go(func() { f.streamEvents(own, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)) })
			client = own
		}
		within := func(span time.Duration) int {
			time.Sleep(span)
			synctest.Wait()
			return int(client.events.Swap(0))
		}
		assert.Equal(t, 1, within(time.Second), "one at once")
		assert.Equal(t, http.StatusTooManyRequests, f.request(http.MethodGet, "/api/v1/events", testToken, "").Code)
		assert.Zero(t, within(time.Second))
		f.say("one", "one", "Go on.")
		assert.Equal(t, 1, within(4*time.Second), "a change in the store")
		assert.Equal(t, 1, within(2*time.Second), "new words")
		assert.Equal(t, "So far", read[api.Page[api.Entry]](f, "/messages").Items[0].Draft)
		assert.Equal(t, 1, within(heartbeat), "the heartbeat")

		hangUp()
		streams.Wait()
		assert.Zero(t, f.streams.Load())
		assert.Equal(t, strings.Repeat("data: changed\n\n", 4), client.Body.String())
	})
}

package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func callTool(host orchestrator.Host, id, input, result string) {
	host.Emit(orchestrator.Event{Kind: orchestrator.ToolStarted, ID: id, Text: "Tool " + id, Input: json.RawMessage(input)})
	host.Emit(orchestrator.Event{Kind: orchestrator.ToolEnded, ID: id, Result: result})
}

func outline(record api.Record) (lines []string) {
	for _, item := range record.Items {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(item.Kind, " ", item.Status, " ", item.Summary, " ", item.Text, " ", item.Result)), " "))
	}
	return lines
}

func TestARecordIsLiveAndAStoppedCallIsUnfinished(t *testing.T) {
	withFixture(t, func(ctx context.Context, _ string, host orchestrator.Host) string {
		host.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: "Looking."})
		callTool(host, "a", `{"command":"ls","timeout":5}`, "a.md")
		host.Emit(orchestrator.Event{Kind: orchestrator.ToolRejected, ID: "b", Text: "Edit: a.md", Result: "Not found.", Failed: true})
		host.Record(orchestrator.Action{Kind: orchestrator.ReachHost, Name: "a.test"}, orchestrator.Refuse("Not listed."))
		host.Emit(orchestrator.Event{Kind: orchestrator.ToolStarted, ID: "c", Text: "Agent: look"})
		host.Emit(orchestrator.Event{Kind: orchestrator.ToolStarted, ID: "d", Text: "Read: a.md", Parent: "c"})
		<-ctx.Done()
		return ""
	}, func(t *testing.T, f fixture) {
		f.say("one", "one", "go")
		time.Sleep(2 * time.Second)
		synctest.Wait()
		record := read[api.Record](f, "/messages/1/record")
		require.Equal(t, []string{
			"words Looking.", "tool done Tool a", "tool failed Edit: a.md", "refused done a.test Not listed.", "tool running Agent: look", "tool running Read: a.md",
		}, outline(record))
		assert.Equal(t, record.Items[4].Step, record.Items[5].Parent)
		assert.Equal(t, api.Call{Input: store.Fields{{Name: "command", Text: "ls"}, {Name: "timeout", Text: "5"}}, Result: "a.md"}, read[api.Call](f, "/messages/1/record/1"))

		require.Equal(t, http.StatusOK, f.post("", "/messages/1/stop"))
		assert.Equal(t, "tool unfinished Read: a.md", outline(read[api.Record](f, "/messages/1/record"))[5])
		for path, status := range map[string]int{"/record/9": http.StatusNotFound, "/record/0": http.StatusBadRequest, "/record?page=2": http.StatusBadRequest} {
			assert.Equal(t, status, f.request(http.MethodGet, "/api/v1/messages/1"+path, testToken, "").Code, path)
		}
	})
}

func TestALongRecordComesInPages(t *testing.T) {
	withFixture(t, func(_ context.Context, _ string, host orchestrator.Host) string {
		for i := range 2 * itemsPerPage {
			callTool(host, fmt.Sprint(i), "{}", fmt.Sprint("result ", i))
		}
		return "Done."
	}, func(t *testing.T, f fixture) {
		f.say("one", "one", "go")
		last := read[api.Record](f, "/messages/1/record")
		assert.Equal(t, []int{3, 3}, []int{last.Page, last.Pages})
		assert.Equal(t, []string{"words Done."}, outline(last))
		assert.Equal(t, "tool done Tool 200", outline(read[api.Record](f, "/messages/1/record?page=2"))[0])
		assert.Equal(t, "result 399", read[api.Call](f, "/messages/1/record/400").Result)
	})
}

func TestWordsAreSplitOnlyBetweenParagraphs(t *testing.T) {
	code := "````\n" + strings.Repeat("line\n\n```\n", wordsPerItem) + "````"
	turn := store.Turn{Said: "One two.\n\n" + code + "\n\nEnd.", Steps: []store.Step{{Kind: store.Steered, At: 4}, {Kind: store.UsedTool, At: 1 << 30}}}
	assert.Equal(t, [][]piece{{{words: "One two."}, {position: 0}, {words: code}}, {{words: "End."}, {position: 1}}}, pagesOf(turn))
}

func TestAnAdditionIsShownOnce(t *testing.T) {
	early, late := store.Part{Kind: store.Addition, Text: "In red."}, store.Part{Kind: store.Addition, Text: "And\nbold."}
	turn := store.Turn{Steps: []store.Step{{Kind: store.Steered, Summary: store.SummaryOf(late.Text)}}}
	assert.Equal(t, []api.RecordPart{{Kind: store.Addition, Text: "In red."}}, partsOf(store.Message{Parts: store.Parts{early, late}}, turn))
}

func TestATurnFromBeforeRecordsShowsItsAnswer(t *testing.T) {
	f, _ := withFiles(t, nil)
	old := store.Message{SourceID: "old", AgentID: 1, State: store.Answered, Text: "go", Answer: "Done."}
	require.NoError(t, f.opts.Store.AddMessage(t.Context(), &old, store.Reply{}, nil))
	assert.Equal(t, []string{"words Done."}, outline(read[api.Record](f, "/messages/%d/record", old.ID)))
	assert.Equal(t, http.StatusNotFound, f.request(http.MethodGet, "/api/v1/messages/1/record/1", testToken, "").Code)
}

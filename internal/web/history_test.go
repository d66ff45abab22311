package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var askedByOperator = api.AskedBy{Requester: "operator", RequesterID: "operator"}

func echoAtACost(_ context.Context, text string, host orchestrator.Host) string {
	host.Meter(store.Usage{InputTokens: 7, CacheReadTokens: 3, CostUSD: 0.5})
	return "Re: " + text
}

func TestTheHistoryComesByThePage(t *testing.T) {
	withFixture(t, echoAtACost, func(t *testing.T, f fixture) {
		long := strings.Repeat("x", store.ExcerptLength)
		for _, said := range [][3]string{{"two", "two", long}, {"one", "one", "a"}, {"one", "thread", "b"}, {"one", "one", "c"}} {
			f.say(said[0], said[1], said[2])
		}
		for path, want := range map[string]string{
			"/messages?limit=2":                             "[Re: c Re: b] true",
			"/messages?agent=one&conversation=one&limit=2":  "[Re: c Re: a] false",
			"/messages?agent=one&conversation=one&before=4": "[Re: a] false",
			"/messages?agent=two&conversation=one":          "[] false",
			"/agents/one/conversations":                     "[Re: c Re: b] false",
		} {
			page := read[api.Page[api.Entry]](f, "%s", path)
			var answers []string
			for _, entry := range page.Items {
				answers = append(answers, entry.Answer)
				assert.Equal(t, api.Spend{Runs: 1, Tokens: 10, USD: 0.5}, entry.Usage)
			}
			assert.Equal(t, want, fmt.Sprint(answers, page.More), path)
		}
		assert.True(t, read[api.Page[api.Entry]](f, "/messages?before=2").Items[0].Cut)
		assert.Equal(t, "Re: "+long, read[api.Runs](f, "/messages/1/runs").Message.Answer)

		for path, status := range map[string]int{
			"/messages?limit=101": 400, "/messages?limit=0": 400, "/messages?before=x": 400, "/messages?agent=one": 400, "/usage?days=367": 400,
			"/messages/99999999999999999999/runs": 400, "/messages/9/runs": 404, "/messages/9/diff": 404, "/agents/none/conversations": 404,
			"/messages?agent=%00&conversation=%00": 404, "/messages?agent=one&conversation=%00'": 200, "/questions/9/text": 409,
		} {
			assert.Equal(t, status, f.request(http.MethodGet, "/api/v1"+path, testToken, "").Code, path)
		}
	})
}

func TestAllThatWasSaidStaysHoweverTheMessageEnds(t *testing.T) {
	long := strings.Repeat("é", 3*store.ExcerptLength)
	play := func(ctx context.Context, text string, host orchestrator.Host) string {
		host.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: strings.Replace(text, "…", long, 1)})
		if strings.HasPrefix(text, "Stop") {
			<-ctx.Done()
		}
		return "Saved."
	}
	withFixture(t, play, func(t *testing.T, f fixture) {
		for _, text := range []string{"Findings.", "…", "Stop…"} {
			f.say("one", "one", text)
		}
		require.Equal(t, http.StatusOK, f.post("", "/messages/3/cancel"))
		saved, stopped := read[api.Message](f, "/messages/1"), read[api.Runs](f, "/messages/3/runs").Message
		assert.Equal(t, []string{"Findings.\n\nSaved.", "Saved."}, []string{saved.Said, saved.Answer})
		assert.Equal(t, []string{"Stop" + long, "", "Stopped by operator."}, []string{stopped.Said, stopped.Answer, stopped.Cause})

		var listed []string
		for _, entry := range read[api.Page[api.Entry]](f, "/messages").Items {
			listed = append(listed, fmt.Sprint(entry.Said, entry.Cut))
		}
		assert.Equal(t, []string{"Stop" + strings.Repeat("é", store.ExcerptLength-4) + "true", "Saved.true", "Findings.\n\nSaved.false"}, listed)
	})
}

func TestARunsActionsComeInOrderAndByThePage(t *testing.T) {
	script := func(_ context.Context, text string, host orchestrator.Host) string {
		for i := range actionsPerPage {
			host.Record(orchestrator.Action{Kind: orchestrator.UseTool, Summary: fmt.Sprint(text, i)}, orchestrator.Verdict{})
		}
		host.Record(orchestrator.Action{Kind: orchestrator.ReachHost, Summary: "last"}, orchestrator.Refuse("No."))
		return ""
	}
	withFixture(t, script, func(t *testing.T, f fixture) {
		f.say("one", "one", "step ")
		f.say("one", "one", "later ")
		run := read[api.Runs](f, "/messages/1/runs").Runs[0].ID
		first := read[api.Page[api.Action]](f, "/runs/%d/actions", run)
		require.Len(t, first.Items, actionsPerPage)
		assert.True(t, first.More)
		assert.Equal(t, "step 0", first.Items[0].Summary)
		rest := read[api.Page[api.Action]](f, "/runs/%d/actions?after=%d", run, first.Items[actionsPerPage-1].ID)
		require.Len(t, rest.Items, 1)
		last := rest.Items[0]
		assert.Equal(t, api.Page[api.Action]{Items: []api.Action{{ID: last.ID, At: last.At, Kind: "host", Summary: "last", Refused: true, Reason: "No.", AskedBy: askedByOperator}}}, rest)
	})
}

func TestUsageIsCutAtTheMidnightsOfTheTimeZone(t *testing.T) {
	withFixture(t, echoAtACost, func(t *testing.T, f fixture) {
		time.Sleep(21*time.Hour - time.Minute)
		f.say("one", "one", "late")
		f.say("two", "two", "late")
		time.Sleep(2 * time.Minute)
		f.say("one", "one", "early")
		two, err := f.opts.Store.AgentNamed(t.Context(), "two")
		require.NoError(t, err)
		require.NoError(t, f.opts.Store.EraseAgent(t.Context(), two))

		usage, once := read[api.UsageHistory](f, "/usage?days=3"), api.Spend{Runs: 1, Tokens: 10, USD: 0.5}
		assert.Equal(t, "Test/East", usage.TimeZone)
		requesters := []api.RequesterSpend{{Agent: "one", AskedBy: askedByOperator, Spend: once}}
		assert.Equal(t, []api.Day{
			{Date: "1999-12-31", Agents: map[string]api.Spend{}},
			{Date: "2000-01-01", Agents: map[string]api.Spend{"one": once, "": once}, Requesters: requesters},
			{Date: "2000-01-02", Agents: map[string]api.Spend{"one": once}, Requesters: requesters},
		}, usage.Days)
		one, err := f.opts.Store.AgentNamed(t.Context(), "one")
		require.NoError(t, err)
		require.NoError(t, f.opts.Store.EraseAgent(t.Context(), one))
		assert.Equal(t, once, read[api.Agents](f, "/agents").Today, "it outlasts the agent")
		assert.Equal(t, api.Spend{Runs: 2, Tokens: 20, USD: 1}, read[api.UsageHistory](f, "/usage?days=2").Days[0].Agents[""])

		var gauges []string
		for _, g := range usage.Budgets {
			gauges = append(gauges, fmt.Sprintf("%s: %g of %g %s until %s", g.Agent, g.Used, g.Limit, g.Measure, g.Resets.Format(time.RFC3339)))
		}
		assert.Equal(t, []string{": 1.5 of 9 usd until 2000-02-01T00:00:00+03:00", "one: 1 of 100 runs until 2000-01-03T00:00:00+03:00"}, gauges)
	})
}

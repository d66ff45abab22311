//go:build integration

package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// The aliases show when a new CLI brings a model that the gateway has no price for.
func TestTheGatewaysPricesAreTheCLIs(t *testing.T) {
	t.Parallel()
	models := strings.Fields(`default opus sonnet haiku fable claude-fable-5-1 claude-fable-5 claude-mythos-5-2 claude-mythos-5-1
		claude-mythos-5 claude-opus-5-5 claude-opus-5 claude-opus-4-8 claude-opus-4-7 claude-opus-4-6 claude-opus-4-5
		claude-sonnet-5-5 claude-sonnet-5 claude-sonnet-4-6 claude-sonnet-4-5 claude-haiku-4-5`)
	usage := simmodel.Usage{
		InputTokens: 1009, OutputTokens: 2003, CacheReadTokens: 100_003, CacheWriteTokens: 8000, Region: "us",
		CacheWrites: simmodel.CacheWrites{FiveMinutes: 3000, OneHour: 5000}, ServerTools: simmodel.ServerTools{WebSearches: 2},
	}
	f := newFixture(t, func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		if request.Said() == "price this" {
			return simmodel.Say("Priced.").Using(usage)
		}
		return simmodel.FollowSteps(ctx, request).Using(simmodel.Usage{CacheReadTokens: 1})
	})
	f.useShell()
	var steps []simmodel.Reply
	for _, model := range models {
		steps = append(steps, bash(`CLAUDE_CONFIG_DIR=/tmp/inner claude -p "price this" --tools "" --output-format json --model `+model+` </dev/null | jq .total_cost_usd`))
	}
	h := &host{}
	var before []float64
	h.decide = func(context.Context, orchestrator.Action) orchestrator.Verdict {
		h.mu.Lock()
		defer h.mu.Unlock()
		before = append(before, h.usage.CostUSD)
		return orchestrator.Verdict{}
	}
	results := f.results(h, steps...)
	before = append(before, h.usage.CostUSD)
	require.Len(t, results, len(models))
	for i, result := range results {
		want, err := strconv.ParseFloat(result, 64)
		require.NoError(t, err, models[i])
		assert.InDelta(t, want, before[i+1]-before[i], 1e-5, models[i])
	}
}

func TestAnUnknownModelIsPricedAsTheDearestAndSaysSo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.plan.Model = "claude-opus-9"
	h := &host{}
	outcome := f.run(h, promptOf(simmodel.Say("Hello.").Using(simmodel.Usage{InputTokens: 1000, OutputTokens: 1000})))
	assert.InDelta(t, 0.09, h.usage.CostUSD, 1e-9)
	assert.Equal(t, []string{"Unknown model, priced as the dearest"}, outcome.Notes)
}

func TestAnOutageAfterTheStatusCostsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(context.Context, simmodel.Request) simmodel.Reply { return simmodel.FailInStream() })
	h := &host{}
	assert.Equal(t, orchestrator.Overloaded, f.run(h, orchestrator.Prompt{Text: "hello"}).Kind)
	assert.Greater(t, len(f.model.Requests()), 1)
	assert.Zero(t, h.usage)
}

func TestARefusalIsReadUnderTheNewestMCP(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	answers := map[string]string{
		"server/discover": `"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}`,
		"tools/list":      `"tools":[{"name":"greet","inputSchema":{"type":"object"}}]`,
	}
	f.serve(func(w http.ResponseWriter, request *http.Request) {
		var message struct {
			ID     json.RawMessage
			Method string
		}
		if json.NewDecoder(request.Body).Decode(&message) != nil || answers[message.Method] == "" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"resultType":"complete","ttlMs":0,"cacheScope":"private",%s}}`, message.ID, answers[message.Method])
	})
	f.options.Routes = func(string, []string, []string) []gateway.Route {
		return []gateway.Route{{Name: "far", Upstream: "http://example.com/mcp"}}
	}
	f.plan.Profile.MCP = []profiles.MCPServer{{Name: "far", Route: "far"}}
	h := &host{decide: func(context.Context, orchestrator.Action) orchestrator.Verdict {
		return orchestrator.Refuse("not today")
	}}
	assert.Equal(t, []string{"DisClaw refused the tool greet: not today."}, f.results(h, simmodel.Call("mcp__far__greet", input{})))
}

func TestAToolThatComesLaterInASessionPassesTheScreen(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.say("hello")
	f.plan.Tools = []orchestrator.ToolSpec{lookUp}
	h := &host{call: func(string, json.RawMessage) (string, error) { return "found", nil }}
	assert.Equal(t, []string{"found"}, f.results(h, simmodel.Call("mcp__disclaw__look_up", input{})))
	assert.Empty(t, h.refused)
	assert.Contains(t, string(f.lastRequest().Raw), `"tool_addition"`)
}

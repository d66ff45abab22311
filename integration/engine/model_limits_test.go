//go:build integration

package engine_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

func TestLimitsAreToldApart(t *testing.T) {
	t.Parallel()
	lifts := time.Now().Add(50 * time.Hour)
	tooMany := func(message string, header http.Header) simmodel.Reply {
		return simmodel.Fail(http.StatusTooManyRequests, "rate_limit_error", message, header)
	}
	for name, c := range map[string]struct {
		credential gateway.CredentialKind
		model      string
		reply      simmodel.Reply
		kind       orchestrator.OutcomeKind
		modelOnly  bool
		text       string
	}{
		"the account":  {gateway.OAuthToken, "opus", simmodel.UsageLimit("five_hour", lifts), orchestrator.Limited, false, ""},
		"one model":    {gateway.OAuthToken, "opus", simmodel.UsageLimit("seven_day_opus", lifts), orchestrator.Limited, true, ""},
		"an API key":   {gateway.APIKey, "opus", tooMany("per minute", http.Header{"Retry-After": {"50"}}), orchestrator.Limited, true, "per minute"},
		"a paid model": {gateway.OAuthToken, "fable", simmodel.CreditsRequired(), orchestrator.Rejected, false, "requires usage credits. Switch"},
		"a paid context": {
			gateway.OAuthToken, "sonnet[1m]", tooMany("Usage credits are required for long context requests.", nil), orchestrator.Rejected, false, "turn on usage credits",
		},
		"a paid context with a key": {
			gateway.APIKey, "sonnet[1m]", tooMany("Extra usage is required for long context requests.", nil), orchestrator.Rejected, false, "Extra usage",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			f.useCredential(c.credential)
			f.plan.Model = c.model
			outcome := f.run(&host{}, promptOf(c.reply))
			assert.Equal(t, c.kind, outcome.Kind)
			assert.Equal(t, c.modelOnly, outcome.ModelOnly)
			assert.Contains(t, outcome.Text, c.text)
			assert.Len(t, f.model.Requests(), 1)
		})
	}
}

func TestALimitOnASubAgentsModelDoesNotEndTheTurn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		if strings.Contains(request.Model, "opus") {
			return simmodel.UsageLimit("seven_day_opus", time.Now().Add(50*time.Hour))
		}
		return simmodel.FollowSteps(ctx, request)
	})
	f.useCredential(gateway.OAuthToken)
	f.plan.Model, f.plan.Profile.Tools = "sonnet", []string{"Agent"}
	task := simmodel.Call("Agent", input{"description": "Look", "prompt": "look", "subagent_type": "general-purpose", "model": "opus"})
	assert.Contains(t, strings.Join(f.results(&host{}, task), ""), "Opus limit")
}

func TestARefusalOverTheHistoryLastsUntilTheSessionIsNew(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		if request.Contains("a flagged word") && request.Contains("go on") {
			return simmodel.Refusal()
		}
		return simmodel.FollowSteps(ctx, request)
	})
	f.say("a flagged word")
	for range 2 {
		outcome := f.say("go on")
		assert.Equal(t, orchestrator.Declined, outcome.Kind)
		assert.Contains(t, outcome.Text, "safeguards")
	}
	f.plan.Session = ""
	assert.Equal(t, orchestrator.Answered, f.say("go on").Kind)
}

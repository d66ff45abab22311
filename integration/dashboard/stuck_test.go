//go:build slow

package dashboard_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestWhatIsStuckShowsWithItsFixUntilItIsMended(t *testing.T) {
	f, b := serve(t, harness.Options{Script: func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if strings.Contains(r.Model, "opus") {
			return simmodel.UsageLimit("seven_day_opus", time.Now().Add(50*time.Hour))
		}
		return simmodel.FollowSteps(ctx, r)
	}})
	f.ExpectViolations = true // the withdrawn key
	f.NewAgent("scout", "sandboxed")
	f.Command("scout", "agent-config", simdiscord.Args{"model": "opus"})
	f.SetVariables("ANTHROPIC_API_KEY=sk-test-withdrawn")
	f.Say("scout", "Anyone there?")
	b.see(".notice strong", "Stuck: The queue.")
	b.see(".notice code", ".env")
	b.requireFitsAPhone()

	f.SetVariables("ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN="+f.Key)
	b.see(".notice strong", "Waiting: Messages for the opus model.")
	b.see(".notice", "choose another model")
	b.seeNo(".notice", "Stuck")

	f.Command("scout", "agent-config", simdiscord.Args{"model": "sonnet"})
	b.seeNo(".notice", "Waiting")
}

package web

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestAnAgentTellsOfAUsedUpBudgetUntilItResets(t *testing.T) {
	spend := func(_ context.Context, _ string, host orchestrator.Host) string {
		host.Meter(store.Usage{InputTokens: 1, CostUSD: 5})
		return "Spent."
	}
	withFixture(t, spend, func(t *testing.T, f fixture) {
		f.say("one", "one", "first")
		assert.Empty(t, read[api.Agents](f, "/agents").Agents[0].OverBudget)
		f.say("one", "one", "second")
		for _, agent := range read[api.Agents](f, "/agents").Agents {
			assert.Contains(t, agent.OverBudget, "The monthly budget of all agents is used up: $10.00 of $9.00.", agent.Name)
		}
		time.Sleep(31 * 24 * time.Hour)
		assert.Empty(t, read[api.Agents](f, "/agents").Agents[0].OverBudget)
	})
}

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

func TestFinishedMessagesComeInTheOrderInWhichTheyFinished(t *testing.T) {
	play := func(ctx context.Context, text string, _ orchestrator.Host) string {
		if text == "long" {
			<-ctx.Done()
		}
		return "Done."
	}
	withFixture(t, play, func(t *testing.T, f fixture) {
		finished := func(query string) (ids []int64) {
			for _, entry := range read[api.Page[api.Entry]](f, "/finished%s", query).Items {
				ids = append(ids, entry.ID)
			}
			return ids
		}
		for _, said := range [][2]string{{"one", "long"}, {"two", "a"}, {"two", "b"}, {"one", "waits"}} {
			f.say(said[0], said[0], said[1])
		}
		assert.Equal(t, []int64{3, 2}, finished("?limit=2"))
		f.post("", "/messages/4/cancel")
		f.post("", "/messages/1/stop")
		assert.Equal(t, []int64{1, 4}, finished("?limit=2"))
		assert.Equal(t, []int64{4, 3, 2}, finished("?before=1"))
		assert.Empty(t, finished("?before=99"))
	})
}

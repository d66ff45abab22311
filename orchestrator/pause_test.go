package orchestrator_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// until ends every run with an outcome before a time, and echoes after it.
func until(lifts time.Time, outcome orchestrator.Outcome) script {
	return func(ctx context.Context, t turn) orchestrator.Outcome {
		if time.Now().Before(lifts) {
			return outcome
		}
		return echo(ctx, t)
	}
}

func TestAUsageLimitPausesAllSaysSoOnceAndSurvivesARestart(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		lifts := time.Now().Add(3 * time.Hour)
		r.engine.script = until(lifts, orchestrator.Outcome{Kind: orchestrator.Limited, RetryAt: lifts})
		r.start("first", "second")
		for i := range 4 {
			r.say("first", fmt.Sprint(i))
		}
		last := r.say("second", "4")
		r.pass(time.Hour / 2)
		r.start()
		r.pass(time.Hour)
		require.Len(t, r.engine.asked(), 3, "the first run, and one try an hour for each agent")
		require.Contains(t, r.onlyText("#first"), fmt.Sprintf("<t:%d:R>", lifts.Unix()))
		require.Equal(t, r.onlyText("#first"), r.onlyText("#second"))
		require.Equal(t, store.ReactionWaiting, r.chat.reactionOn(last))

		r.pass(90*time.Minute + time.Second)
		require.Equal(t, []string{"re: 0", "re: 1", "re: 2", "re: 3"}, r.chat.texts("#first")[1:])
		require.Equal(t, []string{"re: 4"}, r.chat.texts("#second")[1:])
	})
}

func TestARejectedCredentialPausesUntilItIsMendedAndARunWithEffectsContinues(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			t.Decide(ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "Write"})
			r.engine.set(func(e *fakeEngine) { e.prepareErr = errors.New("the same credential") })
			return orchestrator.Outcome{Kind: orchestrator.Unauthorized}
		}
		r.start("scout")
		r.say("scout", "one")
		r.say("scout", "two")
		r.pass(10 * time.Minute)
		require.Equal(t, 1, strings.Count(r.shown("#scout"), "`.env`"))

		r.engine.set(func(e *fakeEngine) { e.prepareErr, e.script = nil, echo })
		r.pass(2 * time.Second)
		asked := r.engine.asked()
		require.Len(t, asked, 3)
		require.Contains(t, asked[1], "Continue where you left off")
		require.Equal(t, "two", asked[2])
	})
}

func TestOverloadBacksOffAndGivesUpInTheEnd(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = until(time.Now().Add(time.Minute), orchestrator.Outcome{Kind: orchestrator.Overloaded})
		r.start("scout")
		r.say("scout", "one")
		require.Contains(t, r.onlyText("#scout"), "overloaded")
		r.pass(2 * time.Minute)
		require.Equal(t, "re: one", r.onlyText("#scout"))
		require.Len(t, r.engine.asked(), 6)

		r.engine.script = until(time.Now().Add(24*time.Hour), orchestrator.Outcome{Kind: orchestrator.Overloaded})
		id := r.say("scout", "two")
		require.Empty(t, r.AllStuck())
		r.pass(time.Hour / 2)
		require.ErrorContains(t, r.AllStuck()[0].Why, "overloaded")
		r.pass(2 * time.Hour)
		require.Equal(t, store.ReactionFailed, r.chat.reactionOn(id))
		require.Empty(t, r.AllStuck())
	})
}

func TestARefusedSessionIsReplacedOnceWithANotice(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		r.say("scout", "one")
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			if t.Session == "session-1" || t.Text == "huge" {
				return orchestrator.Outcome{Kind: orchestrator.SessionRefused, Text: "Prompt is too long"}
			}
			return echo(ctx, t)
		}
		r.say("scout", "two")
		require.Len(t, r.engine.last().History, 2)
		require.Contains(t, r.chat.texts("#scout")[1], "started a new one")
		require.Equal(t, "re: two", r.chat.texts("#scout")[2])

		require.Equal(t, store.ReactionFailed, r.chat.reactionOn(r.say("scout", "huge")))
		require.Equal(t, []string{"one", "two", "two", "huge", "huge"}, r.engine.asked())
	})
}

func TestOldMessagesAreOfferedWithOneButton(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		old := func(text string) string {
			message := r.message("scout", text)
			message.SentAt = time.Now().Add(-25 * time.Hour)
			return r.submit(message)
		}
		old("one")
		deleted := old("two")
		old("three")
		r.say("scout", "new")
		r.start()
		r.pass(time.Minute)
		require.Equal(t, []string{"new"}, r.engine.asked())
		offer := r.chat.in("#scout")[0]
		require.Contains(t, offer.Text, "3 messages")

		require.NoError(t, r.CancelDeleted(t.Context(), deleted))
		r.pass(2 * time.Second)
		require.Contains(t, r.chat.texts("#scout")[0], "2 messages")
		require.NoError(t, r.click(member, offer, "Run them"))
		require.ErrorIs(t, r.click(member, offer, "Run them"), orchestrator.ErrStale)
		r.pass(time.Minute)
		require.Equal(t, []string{"new", "one", "three"}, r.engine.asked())
		require.Empty(t, r.chat.in("#scout")[0].Buttons)
	})
}

func TestAChannelThatTakesNoPostsIsReportedOnce(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		r.SetManagementChannel("#disclaw")
		r.chat.banned = "rude"
		r.say("scout", "rude")
		r.say("scout", "rude")
		require.Contains(t, r.onlyText("#disclaw"), "<##scout>")
	})
}

// limitOn ends every run of one model at a limit that lifts in three days, for as long as the credential is the first.
func (r *fixture) limitOn(model string) (changeCredential func()) {
	var changed atomic.Bool
	r.opts.CredentialID = func() string { return fmt.Sprint(changed.Load()) }
	limit := orchestrator.Outcome{Kind: orchestrator.Limited, RetryAt: time.Now().Add(72 * time.Hour), ModelOnly: true}
	r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
		if t.Model == model && !changed.Load() {
			return limit
		}
		return echo(ctx, t)
	}
	return func() { changed.Store(true) }
}

func (r *fixture) setModel(name, model string) {
	agent, err := r.AgentNamed(r.t.Context(), name)
	require.NoError(r.t, err)
	_, err = r.opts.Store.ChangeAgent(r.t.Context(), agent.ID, func(agent *store.Agent) { agent.Model = model })
	require.NoError(r.t, err)
	r.AgentChanged()
	r.pass(0)
}

func TestALimitOnOneModelHoldsOnlyItsMessagesUntilTheModelOrTheCredentialChanges(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		changeCredential := r.limitOn("opus")
		r.start("first", "second", "free")
		r.SetManagementChannel("#disclaw")
		r.setModel("first", "opus")
		r.setModel("second", "opus")
		first, second := r.say("first", "one"), r.say("second", "two")
		r.say("free", "three")
		r.start()
		r.say("free", "four")
		r.pass(30 * time.Minute)
		require.Equal(t, []string{"one", "three", "four"}, r.engine.asked())
		require.Equal(t, []string{"re: three", "re: four"}, r.chat.texts("#free"))
		require.Contains(t, r.onlyText("#second"), "`opus` model's usage limit")
		require.Contains(t, r.onlyText("#disclaw"), "Messages for the `opus` model")
		require.True(t, r.AllStuck()[0].EndsByItself)
		require.True(t, r.Paused().IsEmpty())

		r.setModel("first", "sonnet")
		require.Equal(t, store.ReactionDone, r.chat.reactionOn(first))
		require.Equal(t, store.ReactionWaiting, r.chat.reactionOn(second))

		r.stop()
		changeCredential()
		r.start()
		r.pass(time.Second)
		require.Equal(t, store.ReactionDone, r.chat.reactionOn(second))
		require.Empty(t, r.AllStuck())
		require.Len(t, r.chat.texts("#disclaw"), 2)
		require.Contains(t, r.chat.texts("#disclaw")[1], "No longer stuck")
	})
}

func TestALimitOnAModelThatNoAgentHasAnyMoreIsNotShown(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.limitOn("opus")
		r.start("scout")
		r.setModel("scout", "opus")
		r.say("scout", "one")
		r.pass(time.Minute)
		require.Len(t, r.AllStuck(), 1)

		r.setModel("scout", "sonnet")
		r.pass(2 * time.Second)
		require.Empty(t, r.AllStuck())
	})
}

func TestARateLimitThatNeverLiftsFailsTheMessageWithItsText(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			if t.Text == "huge" {
				return orchestrator.Outcome{Kind: orchestrator.Limited, Text: "30,000 input tokens per minute", RetryAt: time.Now().Add(time.Minute), ModelOnly: true}
			}
			return echo(ctx, t)
		}
		r.start("scout")
		huge, next := r.say("scout", "huge"), r.say("scout", "small")
		r.pass(20 * time.Minute)
		require.Equal(t, store.ReactionFailed, r.chat.reactionOn(huge))
		require.Equal(t, store.ReactionDone, r.chat.reactionOn(next))
		require.Len(t, r.chat.texts("#scout"), 3, "the wait, the failure and the answer")
		require.Contains(t, r.chat.texts("#scout")[1], "30,000 input tokens")
		require.Empty(t, r.AllStuck())
	})
}

func TestAnEngineThatIsAwayIsStuckWithoutAMessageUntilItIsBack(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start()
		r.engine.set(func(e *fakeEngine) {
			e.prepareErr = fmt.Errorf("%w: %w", orchestrator.Problem("Start Docker."), orchestrator.ErrEngineUnavailable)
		})
		r.CheckEngine(t.Context())
		r.pass(time.Hour)
		require.Len(t, r.AllStuck(), 1)
		require.False(t, r.AllStuck()[0].EndsByItself)
		require.ErrorContains(t, r.AllStuck()[0].Why, "Start Docker.")

		r.engine.set(func(e *fakeEngine) { e.prepareErr = nil })
		r.pass(time.Minute)
		require.Empty(t, r.AllStuck())
	})
}

func TestARefusalOffersAFreshSessionOnce(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		r.say("scout", "one")
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			if t.Session == "session-1" {
				return orchestrator.Outcome{Kind: orchestrator.Declined, Text: "Its safeguards flagged this."}
			}
			return echo(ctx, t)
		}
		require.Equal(t, store.ReactionFailed, r.chat.reactionOn(r.say("scout", "two")))
		refusal := r.chat.in("#scout")[1]
		require.Contains(t, refusal.Text, "safeguards")
		require.ErrorIs(t, r.click(stranger, refusal, "Start a fresh session"), orchestrator.ErrNoAccess)
		require.NoError(t, r.click(member, refusal, "Start a fresh session"))
		require.ErrorIs(t, r.click(member, refusal, "Start a fresh session"), orchestrator.ErrStale)

		require.Equal(t, store.ReactionDone, r.chat.reactionOn(r.say("scout", "three")))
		require.Empty(t, r.engine.last().History)
		require.Empty(t, r.chat.in("#scout")[1].Buttons)
		require.Contains(t, r.chat.texts("#scout")[2], "started a fresh session")
	})
}

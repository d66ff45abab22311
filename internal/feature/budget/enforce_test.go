package budget_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func resets(at time.Time) string { return fmt.Sprintf("It resets <t:%d:f> (<t:%[1]d:R>).", at.Unix()) }

func TestABurstIsThrottledAndExplainedOnce(t *testing.T) {
	withFixture(t, budget.Options{MessagesPerMinute: 2}, func(t *testing.T, f *fixture) {
		require.Equal(t, store.ReactionDone, f.ask("one", "hello"))
		simcore.Pass(30 * time.Second)
		require.Equal(t, store.ReactionDone, f.ask("two", "hello"))
		for range 3 {
			require.Equal(t, store.ReactionThrottled, f.ask("one", "hello"))
		}
		require.Len(t, f.chat.Texts("🛑"), 1)
		require.Contains(t, f.chat.Texts("🛑")[0], "more than 2 messages in a minute")
		err := f.Submit(t.Context(), orchestrator.Message{SourceID: "command", Agent: "one", Origin: store.FromCommand, From: owner, Text: "hello"})
		require.Contains(t, render.Words(orchestrator.Explain(err)), "more than 2 messages", "a command cannot be marked, so it is always told")

		require.Equal(t, store.ReactionDone, f.chat.ReactionOn(f.submit(orchestrator.Message{Agent: "one", From: member, Text: "hello"})))
		f.submit(orchestrator.Message{Agent: "one", Origin: "schedule", Text: strings.Repeat("x", 5000)})
		require.Len(t, f.chat.Texts("done"), 4, "what no person sent has neither limit")

		simcore.Pass(30 * time.Second)
		require.Equal(t, store.ReactionDone, f.ask("one", "hello"), "refused messages do not count")
		require.Equal(t, store.ReactionThrottled, f.ask("one", "hello"))
		simcore.Pass(time.Hour)
		for range 3 {
			f.say("one", "hello")
		}
		require.Len(t, f.chat.Texts("🛑"), 2, "a new burst is explained")
	})
}

func TestABacklogIsJudgedByWhenItWasTyped(t *testing.T) {
	withFixture(t, budget.Options{MessagesPerMinute: 2}, func(t *testing.T, f *fixture) {
		outage := time.Now().Add(-5 * time.Hour)
		fetch := func(agent string, second int) store.Reaction {
			return f.chat.ReactionOn(f.submit(orchestrator.Message{Agent: agent, Text: "hello", SentAt: outage.Add(time.Duration(second) * time.Second)}))
		}
		for _, second := range []int{0, 70, 600, 610, 7200} {
			require.Equal(t, store.ReactionDone, fetch("one", second), second)
		}
		require.Equal(t, store.ReactionDone, fetch("two", 35), "near two others, but no minute holds all three")
		require.Equal(t, store.ReactionThrottled, fetch("two", 590))
		require.Equal(t, store.ReactionDone, fetch("two", 660))
	})
}

func TestLengthIsCountedInCharacters(t *testing.T) {
	withFixture(t, budget.Options{}, func(t *testing.T, f *fixture) {
		require.Equal(t, store.ReactionDone, f.ask("one", strings.Repeat("🦀", 4000)))
		require.Equal(t, store.ReactionTooLong, f.ask("one", strings.Repeat("x", 4001)))
		require.Equal(t, []string{"⚠️ That message has 4,001 characters, and the most is 4,000. Attach the text as a file instead."}, f.chat.Texts("⚠️"))
	})
}

func TestADailyBudgetWarnsOnceRefusesAndResetsAtLocalMidnight(t *testing.T) {
	withFixture(t, budget.Options{Daily: store.Budget{Runs: 5}}, func(t *testing.T, f *fixture) {
		for _, warnings := range []int{0, 0, 0, 1, 1} {
			require.Equal(t, store.ReactionDone, f.ask("one", "hello"))
			require.Len(t, f.chat.Texts("⚠️"), warnings)
			f.restart()
		}
		advice := resets(tomorrow) + " An admin can raise it with `/agent-config`."
		require.Equal(t, "⚠️ The daily budget of **one** is 80% used: 4 of 5 runs. "+advice, f.chat.Texts("⚠️")[0])
		simcore.Pass(time.Until(tomorrow) - time.Millisecond)
		require.Equal(t, store.ReactionFailed, f.ask("one", "hello"))
		require.Equal(t, []string{"❌ The daily budget of **one** is used up: 5 of 5 runs. " + advice + " Then send your message again."}, f.chat.Texts("❌"))
		require.Equal(t, store.ReactionDone, f.ask("two", "hello"))

		simcore.Pass(time.Millisecond)
		for range 5 {
			require.Equal(t, store.ReactionDone, f.ask("one", "hello"))
		}
		require.Len(t, f.chat.Texts("⚠️"), 2)
		f.setBudget("one", &store.Budget{})
		require.Equal(t, store.ReactionDone, f.ask("one", "hello"), "its own budget has no limit")
	})
}

func TestTokensStopARunMidwayAndCountOnTheDayTheyAreUsed(t *testing.T) {
	withFixture(t, budget.Options{Daily: store.Budget{Tokens: 1000}}, func(t *testing.T, f *fixture) {
		message := f.say("one", "900 40m 50 40m 700 400 5000")
		require.Len(t, f.chat.Texts("⚠️"), 1, "the warning does not wait for the run to end")
		simcore.Pass(2 * time.Hour)
		require.Equal(t, store.ReactionFailed, f.chat.ReactionOn(message))
		stop := f.chat.Posts("❌")[0]
		require.Contains(t, stop.Text, "Stopped midway. The daily budget of **one** is used up: 1,100 of 1,000 tokens. "+resets(nextMonth))
		require.Len(t, f.chat.Texts("⚠️"), 1)

		f.setBudget("one", &store.Budget{Tokens: 2000})
		_, err := f.Press(t.Context(), owner, stop.Buttons[0].Action, nil)
		require.NoError(t, err)
		simcore.Pass(time.Minute)
		require.Len(t, f.chat.Texts("done"), 1)

		message = f.say("one", "500 1m 500")
		require.Contains(t, f.chat.Texts("⚠️")[1], "1,600 of 2,000 tokens")
		f.setBudget("one", &store.Budget{Tokens: 9000})
		simcore.Pass(2 * time.Minute)
		require.Equal(t, store.ReactionDone, f.chat.ReactionOn(message), "a budget raised in time saves the run")
	})
}

func TestAMonthlyBudgetAddsUpAgentsAndDaysAndOutlastsThem(t *testing.T) {
	withFixture(t, budget.Options{Monthly: store.Budget{USD: 1, Tokens: 1000}}, func(t *testing.T, f *fixture) {
		for range 10 {
			require.Equal(t, store.ReactionDone, f.ask("one", "$0.1"))
			simcore.Pass(10 * time.Minute)
		}
		require.Len(t, f.chat.Texts("⚠️"), 1)
		require.Contains(t, f.chat.Texts("⚠️")[0], "80% used: $0.80 of $1.00")
		require.NoError(t, f.db.DeleteAgent(t.Context(), 1))
		require.Equal(t, store.ReactionFailed, f.ask("two", "hello"))
		require.Contains(t, f.chat.Texts("❌")[0], "The monthly budget of all agents is used up: $1.00 of $1.00. "+
			resets(nextMonth)+" To raise it, change `monthly_budget`")
		f.restart()
		simcore.Pass(time.Until(nextMonth) - time.Millisecond)
		require.Equal(t, store.ReactionFailed, f.ask("two", "hello"))
		simcore.Pass(time.Millisecond)
		require.Equal(t, store.ReactionDone, f.ask("two", "hello"))
	})
}

func TestConcurrentRunsShareTheMonthsTokens(t *testing.T) {
	withFixture(t, budget.Options{Monthly: store.Budget{Tokens: 1000}}, func(t *testing.T, f *fixture) {
		first, second := f.say("one", "400 20m 300 1"), f.say("two", "300 40m 1")
		simcore.Pass(time.Hour)
		require.Equal(t, []store.Reaction{store.ReactionFailed, store.ReactionFailed}, []store.Reaction{f.chat.ReactionOn(first), f.chat.ReactionOn(second)})
		require.Contains(t, f.chat.Texts("❌")[1], "1,000 of 1,000 tokens")
	})
}

func TestDollarsStopARunMidwayButNotAnAnswerThatIsPaidFor(t *testing.T) {
	withFixture(t, budget.Options{Daily: store.Budget{USD: 1}}, func(t *testing.T, f *fixture) {
		require.Equal(t, store.ReactionFailed, f.ask("one", "$0.6 $0.6 $0.6"))
		stop := f.chat.Posts("❌")[0]
		require.Contains(t, stop.Text, "Stopped midway. The daily budget of **one** is used up: $1.20 of $1.00.")
		require.Contains(t, stop.Footer, "$1.20")
		require.Equal(t, "Continue", stop.Buttons[0].Label)
		require.Empty(t, f.chat.Texts("⚠️"))

		require.Equal(t, store.ReactionDone, f.ask("two", "$0.6 $0.6"))
		require.Contains(t, f.chat.Texts("⚠️")[0], "The daily budget of **two** is used up")
		require.Equal(t, store.ReactionFailed, f.ask("two", "hello"))
	})
}

func TestRunsThatAreRetriedOrTimedOutHaveTheirCost(t *testing.T) {
	withFixture(t, budget.Options{}, func(t *testing.T, f *fixture) {
		f.outages = 2
		f.say("one", "$0.25")
		simcore.Pass(time.Minute)
		require.Contains(t, f.chat.Posts("done")[0].Footer, "about $0.75")

		f.say("one", "$0.5 25h")
		simcore.Pass(26 * time.Hour)
		require.Contains(t, f.chat.Posts("❌")[0].Footer, "about $0.50")
		report, err := f.service.Report(t.Context(), owner, "one")
		require.NoError(t, err)
		require.InDelta(t, 1.25, report.Agents[0].Recent.CostUSD, 1e-9)
	})
}

func TestARunWhoseSpendingCannotBeStoredIsStopped(t *testing.T) {
	withFixture(t, budget.Options{}, func(t *testing.T, f *fixture) {
		db, err := sql.Open("sqlite", f.path)
		require.NoError(t, err)
		defer db.Close()
		_, err = db.ExecContext(t.Context(), "CREATE TRIGGER broken BEFORE UPDATE ON runs WHEN new.outcome = '' BEGIN SELECT RAISE(FAIL, 'no room'); END")
		require.NoError(t, err)

		require.Equal(t, store.ReactionFailed, f.ask("one", "$1 $1 $1"))
		stop := f.chat.Posts("❌")[0]
		require.Contains(t, stop.Text, "could not record what the run has spent")
		require.Contains(t, stop.Footer, "about $1.00")
	})
}

func TestRequestsUnderWayHoldWhatIsLeft(t *testing.T) {
	for name, c := range map[string]struct {
		opts          budget.Options
		atOnce, later store.Reaction
	}{
		"of a shared budget":    {budget.Options{Monthly: store.Budget{USD: 1}}, store.ReactionSeen, store.ReactionFailed},
		"unless there is room":  {budget.Options{Monthly: store.Budget{USD: 9}}, store.ReactionDone, store.ReactionDone},
		"of their agent's only": {budget.Options{Daily: store.Budget{USD: 1}}, store.ReactionDone, store.ReactionDone},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, c.opts, func(t *testing.T, f *fixture) {
				first, second := f.say("one", "$1.5/1m"), f.say("two", "$1.5")
				require.Equal(t, c.atOnce, f.chat.ReactionOn(second))
				simcore.Pass(time.Hour)
				require.Equal(t, []store.Reaction{store.ReactionDone, c.later}, []store.Reaction{f.chat.ReactionOn(first), f.chat.ReactionOn(second)})
			})
		})
	}
}

func TestNewLimitsCountAtOnce(t *testing.T) {
	withFixture(t, budget.Options{Monthly: store.Budget{USD: 1}}, func(t *testing.T, f *fixture) {
		f.say("one", "$1.5/1m")
		waiting := f.say("two", "$1.5")
		require.Equal(t, store.ReactionSeen, f.chat.ReactionOn(waiting))
		f.service.SetLimits(budget.Limits{Monthly: store.Budget{USD: 9}, MessagesPerMinute: 1})
		simcore.Pass(time.Second)
		require.Equal(t, store.ReactionDone, f.chat.ReactionOn(waiting))
		require.Equal(t, store.ReactionDone, f.ask("two", "hello"))
		require.Equal(t, store.ReactionThrottled, f.ask("two", "hello"))
		simcore.Pass(time.Hour)
	})
}

func TestOnlyOneOfTwoStartingRunsGetsTheMonthsLast(t *testing.T) {
	for name, c := range map[string]struct {
		firstStart error
		reactions  []store.Reaction
	}{
		"the first begins":         {nil, []store.Reaction{store.ReactionDone, store.ReactionFailed}},
		"the first fails to start": {errors.New("no image"), []store.Reaction{store.ReactionFailed, store.ReactionDone}},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, budget.Options{Monthly: store.Budget{Runs: 1}}, func(t *testing.T, f *fixture) {
				f.prepare = func(agent string) error {
					time.Sleep(5 * time.Second)
					return map[string]error{"one": c.firstStart}[agent]
				}
				first, second := f.say("one", "10s"), f.say("two", "10s")
				simcore.Pass(time.Minute)
				require.Equal(t, c.reactions, []store.Reaction{f.chat.ReactionOn(first), f.chat.ReactionOn(second)})
			})
		})
	}
}

func TestAReportCoversThirtyDays(t *testing.T) {
	withFixture(t, budget.Options{}, func(t *testing.T, f *fixture) {
		f.say("two", "1")
		simcore.Pass(time.Hour)
		f.say("two", "20")
		f.stop()
		f.stop = func() {}
		simcore.Pass(29 * 24 * time.Hour)
		f.restart()
		f.say("two", "300")
		report, err := f.service.Report(t.Context(), member, "")
		require.NoError(t, err)
		require.Len(t, report.Agents, 2)
		busiest := report.Agents[0]
		require.Equal(t, []any{"two", int64(300), int64(320)}, []any{busiest.Name, busiest.Today.Tokens(), busiest.Recent.Tokens()})
		_, err = f.service.Report(t.Context(), orchestrator.Person{ID: "3", Name: "stranger"}, "")
		require.ErrorIs(t, err, orchestrator.ErrNoAccess)
	})
}

func TestBudgetsThatCannotBeReadShowAsStuckUntilTheyCan(t *testing.T) {
	withFixture(t, budget.Options{}, func(t *testing.T, f *fixture) {
		db, err := sql.Open("sqlite", f.path)
		require.NoError(t, err)
		defer db.Close()
		_, err = db.ExecContext(t.Context(), "ALTER TABLE spending RENAME TO away")
		require.NoError(t, err)
		id := f.say("one", "hello")
		simcore.Pass(2 * time.Minute)
		require.Len(t, f.AllStuck(), 1)
		require.Equal(t, "budget:one", f.AllStuck()[0].Key)

		_, err = db.ExecContext(t.Context(), "ALTER TABLE away RENAME TO spending")
		require.NoError(t, err)
		simcore.Pass(time.Minute)
		require.Equal(t, store.ReactionDone, f.chat.ReactionOn(id))
		require.Empty(t, f.AllStuck())
	})
}

func TestTasksThatStartTogetherKeepToTheDailyRuns(t *testing.T) {
	withFixture(t, budget.Options{Daily: store.Budget{Runs: 1}}, func(t *testing.T, f *fixture) {
		agent, err := f.db.AgentNamed(t.Context(), "one")
		require.NoError(t, err)
		f.prepare = func(string) error { time.Sleep(time.Second); return nil }
		for _, name := range []string{"a", "b"} {
			simcore.ReadyTask(t, f.db, agent, name)
			require.NoError(t, f.Submit(t.Context(), orchestrator.Message{SourceID: name, Agent: "one", ChannelID: name, From: owner, Text: "1"}))
		}
		simcore.Pass(time.Minute)
		require.Len(t, f.chat.Posts("done"), 1)
	})
}

func TestANewTaskIsRefusedOverTheRateOrTheBudget(t *testing.T) {
	withFixture(t, budget.Options{Daily: store.Budget{Runs: 1}, MessagesPerMinute: 1}, func(t *testing.T, f *fixture) {
		agent, err := f.db.AgentNamed(t.Context(), "one")
		require.NoError(t, err)
		message := func(id string) *orchestrator.Message {
			return &orchestrator.Message{SourceID: id, Origin: store.FromChat, Agent: "one", ChannelID: "one", From: owner, Text: "1"}
		}
		require.NoError(t, f.CheckNewTask(t.Context(), agent, message("a")))
		require.NoError(t, f.Submit(t.Context(), *message("a")))
		require.ErrorContains(t, f.CheckNewTask(t.Context(), agent, message("b")), "in a minute")
		require.True(t, orchestrator.IsProblem(f.CheckNewTask(t.Context(), agent, message("c"))), "also without words")
		simcore.Pass(2 * time.Minute)
		require.Len(t, f.chat.Posts("done"), 1, "a message that was checked counts once")
		require.ErrorContains(t, f.CheckNewTask(t.Context(), agent, message("d")), "Then send your message again.")
	})
}

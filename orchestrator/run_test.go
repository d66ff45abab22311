package orchestrator_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestEachConversationKeepsItsSessionAcrossRestarts(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		r.say("scout", "one")
		require.Empty(t, r.engine.last().Session)
		aside := r.message("scout", "aside")
		aside.ChannelID = "thread"
		r.submit(aside)
		require.Empty(t, r.engine.last().Session)

		r.start()
		r.engine.script = func(context.Context, turn) orchestrator.Outcome {
			return orchestrator.Outcome{Kind: orchestrator.Answered, Session: "renamed"}
		}
		r.say("scout", "two")
		require.Equal(t, "session-1", r.engine.last().Session)
		r.say("scout", "three")
		require.Equal(t, "renamed", r.engine.last().Session)
	})
}

func TestALostSessionFallsBackToRecentHistory(t *testing.T) {
	for name, tc := range map[string]struct{ earlier, padding, turns int }{
		"all of a short one":    {earlier: 2, turns: 4},
		"thirty messages":       {earlier: 20, turns: 30},
		"eight thousand tokens": {earlier: 6, padding: 5000, turns: 6},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.start("scout")
				var newest string
				for i := range tc.earlier {
					newest = fmt.Sprint(i, strings.Repeat("x", tc.padding))
					r.say("scout", newest)
				}
				r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
					if t.Session == "session-1" {
						return orchestrator.Outcome{Kind: orchestrator.SessionLost}
					}
					return echo(ctx, t)
				}
				id := r.say("scout", "still there?")

				history := r.engine.last().History
				require.Len(t, history, tc.turns)
				require.Equal(t, "user", history[0].Role)
				require.Equal(t, []orchestrator.Utterance{{Role: "user", Text: newest}, {Role: "assistant", Text: "re: " + newest}}, history[tc.turns-2:])
				require.Equal(t, []string{"re: still there?"}, r.chat.texts("#scout")[tc.earlier:])
				require.Len(t, r.runs(id), 1)

				r.say("scout", "next")
				require.Equal(t, "session-2", r.engine.last().Session)
				require.Empty(t, r.engine.last().History)
			})
		})
	}
}

func TestAnEditBetweenTwoSessionsReachesTheNewOne(t *testing.T) {
	for name, kind := range map[string]orchestrator.OutcomeKind{"lost": orchestrator.SessionLost, "refused": orchestrator.SessionRefused} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.start("scout")
				r.say("scout", "hello")
				r.engine.isFinishing = true // so the old session's box refuses the edit
				r.engine.script = after(time.Second, func(ctx context.Context, t turn) orchestrator.Outcome {
					if t.Session == "session-1" {
						return orchestrator.Outcome{Kind: kind}
					}
					return echo(ctx, t)
				})
				id := r.say("scout", "paint it red")
				require.NoError(t, r.Edit(t.Context(), id, "paint it blue"))
				r.pass(time.Minute)

				require.Equal(t, []string{"hello", "paint it red", "paint it blue"}, r.engine.asked())
				texts := r.chat.texts("#scout")
				require.Equal(t, "re: paint it blue", texts[len(texts)-1], "no notice of a late edit follows")
			})
		})
	}
}

func TestUsageIsStoredAsItIsMetered(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		request := store.Usage{InputTokens: 1, OutputTokens: 2, CacheReadTokens: 3, CacheWriteTokens: 4, CostUSD: 0.125}
		r.engine.script = func(_ context.Context, t turn) orchestrator.Outcome {
			t.Meter(request)
			time.Sleep(3 * time.Second)
			t.Meter(request)
			return orchestrator.Outcome{Kind: orchestrator.Answered}
		}
		r.start("scout")
		id := r.say("scout", "hello")
		require.Equal(t, request, r.runs(id)[0].Usage)

		r.pass(time.Minute)
		run := r.runs(id)[0]
		require.Equal(t, store.Usage{InputTokens: 2, OutputTokens: 4, CacheReadTokens: 6, CacheWriteTokens: 8, CostUSD: 0.25}, run.Usage)
		require.EqualValues(t, 3000, run.DurationMS)
	})
}

// beating emits an event every minute, so many times, and then falls silent.
func beating(minutes int, first ...orchestrator.Event) script {
	return func(ctx context.Context, t turn) orchestrator.Outcome {
		for _, event := range first {
			t.Emit(event)
		}
		for range minutes {
			after(time.Minute, echo)(ctx, t)
			t.Emit(orchestrator.Event{Kind: orchestrator.Alive})
		}
		return after(time.Hour, echo)(ctx, t)
	}
}

func TestTimeLimits(t *testing.T) {
	started, ended := orchestrator.Event{Kind: orchestrator.ToolStarted, ID: "a"}, orchestrator.Event{Kind: orchestrator.ToolEnded, ID: "a"}
	for name, tc := range map[string]struct {
		script script
		lasts  time.Duration
		says   string
	}{
		"silence":              {beating(0), 2 * time.Minute, "no sign of life for 2 minutes"},
		"silence after life":   {beating(5), 7 * time.Minute, "claude_timeout_seconds"},
		"silence after a tool": {beating(0, started, ended), 2 * time.Minute, "no sign of life"},
		"a tool is life":       {beating(0, started), 30 * time.Minute, "limit of 30 minutes"},
		"life without end":     {beating(100), 30 * time.Minute, "max_run_minutes"},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.engine.script = tc.script
				r.start("scout")
				id := r.say("scout", "hello")
				r.pass(time.Hour)
				require.Contains(t, r.onlyText("#scout"), tc.says)
				require.Equal(t, tc.lasts.Milliseconds(), r.runs(id)[0].DurationMS)
				require.Equal(t, store.ReactionFailed, r.chat.reactionOn(id))
			})
		})
	}
}

func TestWaitingInTheQueueCountsInNoLimit(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.RunLimit, r.engine.script = 2*time.Minute, after(110*time.Second, echo)
		r.start("scout")
		for _, text := range []string{"one", "two", "three"} {
			r.say("scout", text)
		}
		r.pass(time.Hour)
		require.Equal(t, []string{"re: one", "re: two", "re: three"}, r.chat.texts("#scout"))
	})
}

func TestTypingShowsEveryEightSecondsWhileARunLasts(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = after(20*time.Second, echo)
		r.start("scout")
		began := time.Now()
		r.say("scout", "hello")
		r.pass(time.Minute)
		require.Equal(t, []time.Time{began, began.Add(8 * time.Second), began.Add(16 * time.Second)}, r.chat.typing)
	})
}

func TestAFailureNamesItsCauseAndTheQueueGoesOn(t *testing.T) {
	ends := func(kind orchestrator.OutcomeKind, text string) script {
		return func(context.Context, turn) orchestrator.Outcome { return orchestrator.Outcome{Kind: kind, Text: text} }
	}
	for name, tc := range map[string]struct {
		script     script
		prepareErr error
		says       string
	}{
		"out of memory": {script: ends(orchestrator.OutOfMemory, ""), says: "ran out of memory"},
		"rejected":      {script: ends(orchestrator.Rejected, "no such\nmodel"), says: "> no such model"},
		"crashed":       {script: ends(orchestrator.Crashed, ""), says: "stopped before it had an answer"},
		"panic":         {script: func(context.Context, turn) orchestrator.Outcome { panic("/srv/secret") }, says: "the log has the cause"},
		"inner error":   {prepareErr: errors.New("open /srv/secret"), says: "the log has the cause"},
		"problem":       {prepareErr: fmt.Errorf("%w: /srv/secret", orchestrator.Problem("No CLI.")), says: "No CLI."},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.engine.script, r.engine.prepareErr = tc.script, tc.prepareErr
				r.start("scout")
				id := r.say("scout", "one")
				require.Contains(t, r.onlyText("#scout"), tc.says)
				require.NotContains(t, r.onlyText("#scout"), "/srv")
				require.Equal(t, store.ReactionFailed, r.chat.reactionOn(id))

				r.engine.script, r.engine.prepareErr = echo, nil
				require.Equal(t, store.ReactionDone, r.chat.reactionOn(r.say("scout", "two")))
				require.Zero(t, r.engine.open)
			})
		})
	}
}

func TestHooksAllowRefuseAndWait(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		opensAt := time.Now().Add(time.Hour)
		var heard []string
		hooks := []orchestrator.Hooks{{
			BeforeMessage: func(_ context.Context, _ store.Agent, m *orchestrator.Message) error {
				return map[string]error{"rude": orchestrator.Problem("Be kind.")}[m.Text]
			},
			BeforeAction: func(context.Context, *orchestrator.Run, orchestrator.Action) orchestrator.Verdict {
				return orchestrator.Refuse("no tools")
			},
		}, {
			BeforeRun: func(_ context.Context, run *orchestrator.Run) error {
				switch {
				case time.Now().Before(opensAt):
					return orchestrator.Delay{Until: opensAt, Reason: notice.Markdown("Closed for an hour.")}
				case run.Message.Text == "costly":
					return orchestrator.Problem("Over budget.")
				}
				return nil
			},
			AfterRun: func(_ context.Context, _ *orchestrator.Run, outcome orchestrator.Outcome) {
				heard = append(heard, outcome.Text)
			},
		}}
		replied := make(chan string, 3)
		hooks[0].AfterReply = func(_ context.Context, m store.Message) { replied <- string(m.State) }
		r.plugins = []orchestrator.Plugin{{Hooks: hooks[0]}, {Hooks: hooks[1]}}
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			return answered(t.Decide(ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "Bash"}).Reason)
		}
		r.start("scout")
		r.say("scout", "rude")
		r.say("scout", "fine")
		r.say("scout", "costly")
		require.Equal(t, []string{"❌ Be kind.", "⏳ Closed for an hour."}, r.chat.texts("#scout"))

		r.pass(time.Hour)
		require.Equal(t, []string{"❌ Be kind.", "no tools", "❌ Over budget."}, r.chat.texts("#scout"))
		require.Equal(t, []string{"no tools"}, heard)
		require.Equal(t, []string{"refused", "answered", "refused"}, []string{<-replied, <-replied, <-replied})
	})
}

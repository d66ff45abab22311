package orchestrator_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A sparingEngine keeps spares, and counts the starts.
type sparingEngine struct {
	*fakeEngine
	spares                 map[string]chan struct{}
	starts, sparesUsed     int
	starting, mostStarting int
	// step, if set, is what each start reports.
	step string
}

func (e *sparingEngine) KeepSpare(ctx context.Context, plan orchestrator.Plan) error {
	taken := make(chan struct{})
	e.set(func(*fakeEngine) { e.spares[plan.Agent] = taken })
	select {
	case <-taken:
		return nil
	case <-ctx.Done():
		e.set(func(*fakeEngine) { delete(e.spares, plan.Agent) })
		return ctx.Err()
	}
}

func (e *sparingEngine) Prepare(ctx context.Context, plan orchestrator.Plan) (orchestrator.Box, error) {
	var step string
	e.set(func(*fakeEngine) {
		e.starts, e.starting, step = e.starts+1, e.starting+1, e.step
		e.mostStarting = max(e.mostStarting, e.starting)
		if taken := e.spares[plan.Agent]; taken != nil {
			close(taken)
			delete(e.spares, plan.Agent)
			e.sparesUsed++
		}
	})
	defer e.set(func(*fakeEngine) { e.starting-- })
	if step != "" {
		plan.Progress(step)
	}
	return e.fakeEngine.Prepare(ctx, plan)
}

func numbered(count int) (agents []string) {
	for i := range count {
		agents = append(agents, fmt.Sprint("agent", i))
	}
	return agents
}

// withMemory runs a test with the default pool on a machine of that size. A start takes a second.
func withMemory(t *testing.T, memoryMB int, test func(t *testing.T, r *fixture, e *sparingEngine)) {
	t.Helper()
	withFixture(t, func(t *testing.T, r *fixture) {
		e := &sparingEngine{fakeEngine: r.engine, spares: map[string]chan struct{}{}}
		r.opts.WarmBoxes, r.opts.MemoryMB = orchestrator.WarmByMemory, func() int { return memoryMB }
		r.opts.Engine, e.prepareTakes = e, time.Second
		test(t, r, e)
		r.stop()
		require.Zero(t, e.open, "boxes left after shutdown")
		require.Empty(t, e.spares, "spares left after shutdown")
	})
}

func TestEightAgentsInTurnAreAllWarmAndThenThePoolEmpties(t *testing.T) {
	for name, memoryMB := range map[string]int{"4 GB": 4096, "a cluster": 0} {
		t.Run(name, func(t *testing.T) {
			withMemory(t, memoryMB, func(t *testing.T, r *fixture, e *sparingEngine) {
				r.start(numbered(8)...)
				for round := range 3 {
					for _, agent := range numbered(8) {
						require.Equal(t, round > 0, r.isAnsweredAtOnce(r.message(agent, "hello")), "%s in round %d", agent, round)
					}
				}
				r.pass(14 * time.Minute)
				require.Equal(t, 8, e.open, "three runs keep a box for a quarter of an hour")
				r.pass(time.Minute)
				require.Zero(t, e.open)
			})
		})
	}
}

func TestInASmallPoolTheOftenUsedAndTheTypedToStay(t *testing.T) {
	withMemory(t, 2048, func(t *testing.T, r *fixture, e *sparingEngine) {
		r.start(append(numbered(6), "daily", "typed")...)
		for range 3 {
			r.isAnsweredAtOnce(r.message("daily", "hello"))
		}
		r.types(owner, "typed")
		for _, agent := range numbered(6) {
			r.isAnsweredAtOnce(r.message(agent, "hello"))
		}
		require.Equal(t, 4, e.open)
		for _, agent := range []string{"typed", "daily", "agent5"} {
			require.True(t, r.isAnsweredAtOnce(r.message(agent, "again")), agent)
		}
		require.False(t, r.isAnsweredAtOnce(r.message("agent0", "again")))
	})
}

func TestWarmBoxesStartTwoAtOnceAndGoWhenRunsNeedTheMemory(t *testing.T) {
	withMemory(t, 4096, func(t *testing.T, r *fixture, e *sparingEngine) {
		r.start(numbered(12)...)
		for _, agent := range numbered(8) {
			r.Prewarm(t.Context(), owner, r.agent(agent), "#"+agent)
		}
		r.pass(5 * time.Second)
		require.Equal(t, 8, e.open)
		require.Equal(t, 2, e.mostStarting)

		e.set(func(e *fakeEngine) { e.script = after(time.Minute, echo) })
		for _, agent := range numbered(12)[8:] {
			r.say(agent, "work")
		}
		r.pass(5 * time.Second)
		require.Equal(t, 4, e.open, "only the runs")
		require.Empty(t, e.spares)
	})
}

func TestWarmBoxesGoWhenARunWaitsForRoomOrRunsOutOfMemory(t *testing.T) {
	withMemory(t, 0, func(t *testing.T, r *fixture, e *sparingEngine) {
		r.start("first", "second")
		r.types(owner, "first")
		e.set(func(*fakeEngine) { e.step = "Waiting, because the quota has no room." })
		r.say("second", "hello")
		require.Zero(t, e.open)
		r.pass(5 * time.Second)

		e.set(func(*fakeEngine) {
			e.step, e.script = "", func(context.Context, turn) orchestrator.Outcome {
				return orchestrator.Outcome{Kind: orchestrator.OutOfMemory}
			}
		})
		r.types(owner, "first")
		require.Equal(t, 2, e.open)
		r.say("second", "again")
		require.Zero(t, e.open)
	})
}

func TestASpareStartsDuringARunAndServesTheNextBox(t *testing.T) {
	withMemory(t, 8192, func(t *testing.T, r *fixture, e *sparingEngine) {
		e.script = after(10*time.Second, echo)
		r.start("first")
		r.say("first", "one")
		r.say("first", "two")
		r.pass(1100 * time.Millisecond)
		require.Len(t, e.spares, 1)
		require.Equal(t, 1, e.open, "one CLI in a tree")
		r.pass(time.Minute)
		require.Equal(t, []string{"one", "two"}, e.asked())
		require.Equal(t, 2, e.sparesUsed, "by the queued message, and by the warm box after it")
		require.Equal(t, 3, e.starts)
		require.Equal(t, 1, e.peak)
	})
}

func TestANewTasksSpareStartsWhileItsWorktreeIsMadeAndServesItsFirstBox(t *testing.T) {
	for branch, spares := range map[string]int{"login": 1, "": 0} { // A plain folder needs no git.
		t.Run("branch "+branch, func(t *testing.T) {
			withMemory(t, 8192, func(t *testing.T, r *fixture, e *sparingEngine) {
				r.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{PrepareTask: func(ctx context.Context, run *orchestrator.Run) (store.Task, error) {
					time.Sleep(5 * time.Second)
					return r.opts.Store.ChangeTask(ctx, run.Task.ID, func(task *store.Task) { task.State = store.TaskReady })
				}}}}
				e.script = after(time.Minute, echo)
				r.start("first")
				task := store.Task{AgentID: r.agent("first").ID, ThreadID: "a", Name: "a", Branch: branch, State: store.TaskPreparing}
				require.NoError(t, r.opts.Store.AddTask(t.Context(), &task, 1))
				message := r.message("first", "hello")
				message.ChannelID = "a"
				r.submit(message)
				require.Len(t, e.spares, spares)
				require.Zero(t, e.starts, "no CLI starts before its folder is there")

				r.pass(6500 * time.Millisecond)
				require.Equal(t, ".tasks/a", e.last().Folder)
				require.Equal(t, spares, e.sparesUsed)
				require.Equal(t, 1, e.starts)
				r.pass(time.Minute)
			})
		})
	}
}

func TestASpareIsGoneBeforeWorkOnTheAgentsFiles(t *testing.T) {
	withMemory(t, 8192, func(t *testing.T, r *fixture, e *sparingEngine) {
		e.script = after(10*time.Second, echo)
		r.start("first")
		r.say("first", "one")
		r.say("first", "two")
		r.pass(2 * time.Second)
		e.set(func(*fakeEngine) { require.Len(t, e.spares, 1) })
		require.NoError(t, r.WithLock(t.Context(), r.agent("first"), func() error {
			require.Empty(t, e.spares)
			require.Zero(t, e.open)
			return nil
		}))
	})
}

func TestABurstStartsAheadOnlyWhatItsMessagesUse(t *testing.T) {
	withMemory(t, 8192, func(t *testing.T, r *fixture, e *sparingEngine) {
		r.opts.MaxConcurrent, e.script = 1, after(10*time.Second, echo)
		r.start(numbered(5)...)
		for _, agent := range numbered(5) {
			r.say(agent, "hello")
		}
		r.pass(5 * time.Second)
		require.Equal(t, 3, e.open, "the run, and the next two")
		r.pass(37 * time.Second)
		require.Len(t, e.asked(), 5, "only the first waited for its box")
		require.Equal(t, 5, e.starts)
	})
}

func TestOnlyARunsOwnStartIsUrgent(t *testing.T) {
	withMemory(t, 8192, func(t *testing.T, r *fixture, e *sparingEngine) {
		r.start("first")
		require.False(t, r.isAnsweredAtOnce(r.message("first", "one")))
		require.True(t, e.last().Urgent)
		require.True(t, r.isAnsweredAtOnce(r.message("first", "two")))
		require.False(t, e.last().Urgent)
	})
}

func TestAMessageThatWaitsForASlotAgainGetsAnotherBoxAhead(t *testing.T) {
	withMemory(t, 8192, func(t *testing.T, r *fixture, e *sparingEngine) {
		r.opts.MaxConcurrent, e.script = 1, after(10*time.Second, echo)
		due := time.Now().Add(time.Hour) // Its first box has expired by then.
		r.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{BeforeRun: func(_ context.Context, run *orchestrator.Run) error {
			if run.Agent.Name == "delayed" && time.Now().Before(due) {
				return orchestrator.Delay{Until: due, Reason: notice.Markdown("Later.")}
			}
			return nil
		}}}}
		r.start("first", "delayed")
		r.say("first", "one")
		r.say("delayed", "hello")
		r.pass(5 * time.Second)
		require.Equal(t, 2, e.open, "the run, and the message that waits")

		r.pass(time.Until(due) - 5*time.Second)
		require.Zero(t, e.open)
		r.say("first", "two")
		r.pass(10 * time.Second)
		require.Equal(t, 2, e.open, "the run, and the message that waits again")
		r.pass(time.Minute)
		require.Equal(t, []string{"one", "two", "hello"}, e.asked())
	})
}

func TestABurstOfShortRunsStartsNothingAhead(t *testing.T) {
	withMemory(t, 8192, func(t *testing.T, r *fixture, e *sparingEngine) {
		r.opts.MaxConcurrent, e.script = 1, after(500*time.Millisecond, echo)
		r.start(numbered(5)...)
		for _, agent := range numbered(5) {
			r.say(agent, "hello")
		}
		for len(e.asked()) < 5 {
			r.pass(100 * time.Millisecond)
		}
		require.Equal(t, 1, e.peak)
	})
}

func TestADelayedMessageElsewhereKeepsNobodyCold(t *testing.T) {
	withMemory(t, 8192, func(t *testing.T, r *fixture, _ *sparingEngine) {
		r.opts.MaxConcurrent = 1
		r.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{BeforeRun: func(_ context.Context, run *orchestrator.Run) error {
			if run.Agent.Name == "delayed" {
				return orchestrator.Delay{Until: time.Now().Add(time.Hour), Reason: notice.Markdown("Later.")}
			}
			return nil
		}}}}
		r.start("delayed", "first")
		r.say("delayed", "hello")
		require.False(t, r.isAnsweredAtOnce(r.message("first", "one")))
		require.True(t, r.isAnsweredAtOnce(r.message("first", "two")))
	})
}

func TestAnExpectedMessageIsWarmAndThePeoplesThreadIsWarmAgainAfterIt(t *testing.T) {
	withMemory(t, 8192, func(t *testing.T, r *fixture, e *sparingEngine) {
		r.start("first")
		inThread := func() orchestrator.Message {
			message := r.message("first", "hello")
			message.ChannelID = "thread"
			return message
		}
		require.False(t, r.isAnsweredAtOnce(inThread()))

		expected := orchestrator.Expected{Conversation: "schedule:1", FreshSession: true}
		r.Expect(t.Context(), r.agent("first").ID, expected)
		r.pass(time.Second)
		require.Equal(t, 2, e.starts, "the thread's box stays for a message that is not due")

		expected.IsDue = true
		r.Expect(t.Context(), r.agent("first").ID, expected)
		r.pass(time.Second)
		due := r.message("first", "report")
		due.Conversation, due.FreshSession = expected.Conversation, true
		require.True(t, r.isAnsweredAtOnce(due))
		require.True(t, r.isAnsweredAtOnce(inThread()))
	})
}

func TestAnExpectedMessageTakesNobodysPlace(t *testing.T) {
	withSpares(t, func(t *testing.T, r *fixture) {
		r.types(owner, "first")
		r.types(owner, "second")
		r.Expect(t.Context(), r.agent("third").ID, orchestrator.Expected{IsDue: true})
		r.pass(time.Second)
		require.Equal(t, 2, r.engine.sessions)
	})
}

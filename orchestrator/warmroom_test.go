package orchestrator_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
)

// A crowdedEngine has the agent "late" wait a minute for room, whatever it starts.
type crowdedEngine struct{ *sparingEngine }

func waitForRoom(plan orchestrator.Plan) {
	plan.Progress("Waiting for quota.")
	time.Sleep(time.Minute)
}

func (e crowdedEngine) Prepare(ctx context.Context, plan orchestrator.Plan) (orchestrator.Box, error) {
	if plan.Agent == "late" && len(e.asked()) < 2 {
		waitForRoom(plan)
	}
	return e.sparingEngine.Prepare(ctx, plan)
}

func (crowdedEngine) RunJob(_ context.Context, plan orchestrator.Plan, _ orchestrator.Job) ([]byte, error) {
	waitForRoom(plan)
	return nil, nil
}

func TestThePoolStaysEmptyWhileAStartWaitsForRoom(t *testing.T) {
	for name, begin := range map[string]func(*testing.T, *fixture){
		"a run's": func(_ *testing.T, r *fixture) { r.say("late", "hello") },
		"a job's": func(t *testing.T, r *fixture) {
			agent := r.agent("late")
			go func() { _, _ = r.RunJob(t.Context(), agent, orchestrator.Job{}) }()
		},
	} {
		t.Run(name, func(t *testing.T) {
			withMemory(t, 0, func(t *testing.T, r *fixture, e *sparingEngine) {
				r.opts.Engine, e.script = crowdedEngine{e}, after(3*time.Second, echo)
				r.start("first", "late")
				r.types(owner, "first")
				require.Equal(t, 1, e.open)
				begin(t, r)
				r.pass(time.Second)
				require.Zero(t, e.open)

				r.say("first", "hello")
				r.pass(3 * time.Second)
				e.set(func(*fakeEngine) { require.Empty(t, e.spares) })
				r.pass(10 * time.Second)
				require.Equal(t, []string{"hello"}, e.asked())
				require.Zero(t, e.open, "the room that a run frees is for the start that waits")

				r.pass(time.Minute)
				r.types(owner, "first")
				require.True(t, r.isAnsweredAtOnce(r.message("first", "again")))
			})
		})
	}
}

func TestASpareLastsAsLongAsItsRun(t *testing.T) {
	withMemory(t, 8192, func(t *testing.T, r *fixture, e *sparingEngine) {
		r.opts.SilenceLimit, r.opts.RunLimit, e.script = time.Hour, time.Hour, after(12*time.Minute, echo)
		r.start("first")
		r.say("first", "one")
		r.say("first", "two")
		r.pass(13 * time.Minute)
		require.Equal(t, []string{"one", "two"}, e.asked())
		e.set(func(*fakeEngine) { require.Equal(t, 1, e.sparesUsed) })
		r.pass(time.Hour)
		e.set(func(*fakeEngine) { require.Empty(t, e.spares) })
		require.Zero(t, e.open)
	})
}

func TestFourGigabytesAsLinuxReportsThemHoldEightBoxes(t *testing.T) {
	withMemory(t, 3900, func(t *testing.T, r *fixture, e *sparingEngine) {
		r.start(numbered(9)...)
		for _, agent := range numbered(9) {
			r.isAnsweredAtOnce(r.message(agent, "hello"))
		}
		require.Equal(t, 8, e.open)
	})
}

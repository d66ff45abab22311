package orchestrator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
)

func withSpares(t *testing.T, test func(t *testing.T, r *fixture)) {
	t.Helper()
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.WarmBoxes, r.engine.prepareTakes = 2, time.Second
		r.start("first", "second", "third")
		test(t, r)
		r.stop()
		require.Zero(t, r.engine.open, "boxes left after shutdown")
	})
}

func (r *fixture) types(by orchestrator.Person, agent string) {
	r.Prewarm(r.t.Context(), by, r.agent(agent), "#"+agent)
	r.pass(time.Second)
}

// isAnsweredAtOnce tells a warm start from a cold one, which takes a second here.
func (r *fixture) isAnsweredAtOnce(message orchestrator.Message) bool {
	before := len(r.engine.asked())
	r.submit(message)
	atOnce := len(r.engine.asked()) > before
	r.pass(5 * time.Second)
	return atOnce
}

func TestABoxStartsOnTypingAndAfterEachRunAndExpires(t *testing.T) {
	withSpares(t, func(t *testing.T, r *fixture) {
		r.types(stranger, "first")
		require.Zero(t, r.engine.open)
		r.types(member, "first")
		r.types(member, "first")
		require.Equal(t, 1, r.engine.sessions)
		require.True(t, r.isAnsweredAtOnce(r.message("first", "one")))
		require.True(t, r.isAnsweredAtOnce(r.message("first", "two")))
		require.Equal(t, "session-1", r.engine.last().Session)

		r.pass(5 * time.Minute)
		require.Zero(t, r.engine.open)
		require.False(t, r.isAnsweredAtOnce(r.message("first", "three")))
	})
}

func TestWarmBoxesAreBoundedAndTheLeastWantedGoes(t *testing.T) {
	withSpares(t, func(t *testing.T, r *fixture) {
		for _, agent := range []string{"first", "second", "first", "third"} {
			r.types(owner, agent)
		}
		require.Equal(t, 2, r.engine.open)
		require.True(t, r.isAnsweredAtOnce(r.message("first", "hello")))
		require.False(t, r.isAnsweredAtOnce(r.message("second", "hello")))
	})
}

func TestAWarmBoxThatNoLongerFitsIsThrownAway(t *testing.T) {
	withSpares(t, func(t *testing.T, r *fixture) {
		require.False(t, r.isAnsweredAtOnce(r.message("first", "one")))
		aside := r.message("first", "another session")
		aside.ChannelID = "thread"
		require.False(t, r.isAnsweredAtOnce(aside))

		r.types(owner, "first")
		r.engine.set(func(e *fakeEngine) { e.edits++ })
		require.False(t, r.isAnsweredAtOnce(r.message("first", "after an edit")))

		require.NoError(t, r.WithLock(t.Context(), r.agent("first"), func() error {
			r.types(owner, "first")
			require.Zero(t, r.engine.open)
			return nil
		}))
	})
}

func TestWorkOnAnAgentsFilesWaitsForABoxThatWasDroppedEarlier(t *testing.T) {
	withSpares(t, func(t *testing.T, r *fixture) {
		r.engine.closeTakes = 10 * time.Second
		for _, agent := range []string{"first", "second", "third"} {
			r.types(owner, agent)
		}
		r.engine.set(func(e *fakeEngine) { require.Equal(t, 3, e.open, "the first is still exiting") })
		require.NoError(t, r.WithLock(t.Context(), r.agent("first"), func() error {
			require.Equal(t, 2, r.engine.open)
			return nil
		}))
	})
}

func TestTypingDoesNotRestartAWarmBoxThatKeepsGoingStale(t *testing.T) {
	withSpares(t, func(t *testing.T, r *fixture) {
		for range 10 {
			r.types(owner, "first")
			r.engine.set(func(e *fakeEngine) { e.edits++ })
		}
		require.Equal(t, 2, r.engine.sessions)
		require.False(t, r.isAnsweredAtOnce(r.message("first", "hello")))
	})
}

func TestAStartUpThatFailsLeavesNoWarmBox(t *testing.T) {
	withSpares(t, func(t *testing.T, r *fixture) {
		r.stop()
		r.Orchestrator = orchestrator.New(r.opts)
		r.types(owner, "first")
		require.Equal(t, 1, r.engine.open)
		require.NoError(t, r.opts.Store.Close())
		require.ErrorContains(t, r.Run(t.Context()), "recover what was left unfinished")
		require.Zero(t, r.engine.open)
	})
}

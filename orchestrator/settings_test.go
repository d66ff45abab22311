package orchestrator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
)

func (r *fixture) reconfigure(change func(*orchestrator.Settings)) {
	settings := orchestrator.Settings{
		Profiles: r.opts.Profiles, Access: r.opts.Access, MaxConcurrent: r.opts.MaxConcurrent, WarmBoxes: r.opts.WarmBoxes,
		SilenceLimit: r.opts.SilenceLimit, RunLimit: r.opts.RunLimit,
	}
	change(&settings)
	require.NoError(r.t, r.Reconfigure(r.t.Context(), settings))
	r.pass(time.Second)
}

func TestMoreSlotsStartWaitingMessagesAndLostAccessStopsRuns(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.MaxConcurrent, r.engine.script = 1, after(time.Minute, echo)
		r.start("first", "second")
		r.say("first", "one")
		r.say("second", "two")
		require.Equal(t, []string{"one"}, r.engine.asked())
		r.reconfigure(func(s *orchestrator.Settings) { s.MaxConcurrent = 2 })
		require.Equal(t, []string{"one", "two"}, r.engine.asked())

		r.reconfigure(func(s *orchestrator.Settings) { s.RunLimit = time.Second })
		r.pass(5 * time.Second)
		require.Equal(t, 2, r.engine.open, "a run keeps its slot and its limits")

		r.reconfigure(func(s *orchestrator.Settings) { s.Access = orchestrator.Access{Admins: []string{"another"}} })
		require.ErrorIs(t, r.CheckMember(member), orchestrator.ErrNoAccess)
		require.Zero(t, r.engine.open)
	})
}

func TestNewSettingsDropWarmBoxes(t *testing.T) {
	withSpares(t, func(t *testing.T, r *fixture) {
		r.types(member, "first")
		require.Equal(t, 1, r.engine.open)
		r.reconfigure(func(*orchestrator.Settings) {})
		require.Zero(t, r.engine.open)
		require.False(t, r.isAnsweredAtOnce(r.message("first", "one")))
	})
}

package schedule_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestAnEditAndAPauseOutlastARestart(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		id := f.add(schedule.Request{When: "every day at 1pm", Prompt: "old"}).ID
		_, err := f.Edit(t.Context(), member, f.agent, id, schedule.Changes{When: new("every 2h"), Prompt: new(" ")})
		require.ErrorContains(t, err, "prompt is empty")
		require.Equal(t, "every day at 1pm", f.schedules()[0].Timing)

		_, err = f.Edit(t.Context(), owner, f.agent, id, schedule.Changes{When: new("every day at 3pm")})
		require.NoError(t, err)
		f.downFor(time.Minute)
		simcore.Pass(4 * time.Hour)
		require.NoError(t, f.Pause(t.Context(), member, f.agent, id))
		_, err = f.Edit(t.Context(), owner, f.agent, id, schedule.Changes{Prompt: new("new")})
		require.NoError(t, err)
		f.downFor(time.Minute)
		simcore.Pass(48 * time.Hour)
		require.Equal(t, owner.ID, f.schedules()[0].Author.ID)
		_, err = f.Resume(t.Context(), owner, f.agent, id)
		require.NoError(t, err)
		simcore.Pass(24 * time.Hour)
		require.Equal(t, []run{{at: "Jan 4 15:00 CST", from: "member"}, {at: "Jan 7 15:00 CST", from: "owner"}}, f.ran())
	})
}

func TestRunningNowLeavesTheScheduledTime(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		id := f.add(schedule.Request{When: "12:05", Prompt: "450s"}).ID
		require.NoError(t, f.RunNow(t.Context(), owner, f.agent, id))
		require.ErrorContains(t, f.RunNow(t.Context(), owner, f.agent, id), "unfinished")
		simcore.Pass(time.Hour)
		require.Equal(t, []run{{at: "Jan 4 12:00 CST", from: "owner"}, {at: "Jan 4 12:07 CST", from: "member"}}, f.ran())
		require.Empty(t, f.schedules())
	})
}

func TestAPausedScheduleRunsNowUnlessAHookRefuses(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		id := f.add(schedule.Request{When: "hourly", Prompt: "look", MayStayQuiet: true}).ID
		require.NoError(t, f.Pause(t.Context(), member, f.agent, id))
		require.NoError(t, f.RunNow(t.Context(), member, f.agent, id))
		simcore.Pass(2 * time.Hour)
		f.stop()
		f.start(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforeRun: func(context.Context, *orchestrator.Run) error {
			return orchestrator.Problem("The budget is spent.")
		}}})
		require.NoError(t, f.RunNow(t.Context(), member, f.agent, id))
		simcore.Pass(2 * time.Hour)
		require.Equal(t, []string{"Jan 4 12:00 CST"}, f.times())
		require.Contains(t, f.chat.Posts("")[len(f.chat.Posts(""))-1].Text, "The budget is spent.")
	})
}

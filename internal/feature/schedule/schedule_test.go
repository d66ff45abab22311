package schedule_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const day, anyDay = 24 * time.Hour, "2027-01-04"

func TestADailyScheduleFiresOnceOnTheDaysOfBothClockChanges(t *testing.T) {
	for _, c := range []struct{ eve, when, first, second string }{
		{"2027-03-13", "0 9 * * *", "Mar 14 09:00 CDT", "Mar 15 09:00 CDT"},
		{"2027-03-13", "30 2 * * *", "Mar 14 03:00 CDT", "Mar 15 02:30 CDT"},
		{"2027-11-06", "0 9 * * *", "Nov 7 09:00 CST", "Nov 8 09:00 CST"},
		{"2027-11-06", "30 1 * * *", "Nov 7 01:30 CDT", "Nov 8 01:30 CST"},
	} {
		t.Run(c.first, func(t *testing.T) {
			withFixture(t, c.eve, func(t *testing.T, f *fixture) {
				f.add(schedule.Request{When: c.when, Prompt: "daily"})
				simcore.Pass(14*time.Hour + 10*time.Minute)
				f.downFor(time.Minute) // just after the change
				simcore.Pass(34 * time.Hour)
				require.Equal(t, []string{c.first, c.second}, f.times())
			})
		})
	}
}

func TestMissedTimesRunOnce(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		hourly := f.add(schedule.Request{When: "every 1h", Prompt: "hourly"})
		f.add(schedule.Request{When: "in 2h", Prompt: "once"})
		f.downFor(3*day + 20*time.Minute)
		simcore.Pass(time.Hour)
		require.Equal(t, []string{"Jan 7 12:20 CST", "Jan 7 12:20 CST", "Jan 7 13:00 CST"}, f.times())
		require.Equal(t, fmt.Sprintf("⏰ **Schedule 1** by member: `hourly` (was due <t:%d:f>)", hourly.NextAt.Unix()), f.posted("⏰")[0].Text)
		require.Len(t, f.posted("once"), 1)
		require.Len(t, f.schedules(), 1)
	})
}

func TestACrashBeforeAFiringIsNotedDoesNotRepeatIt(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		unfired := f.add(schedule.Request{When: "every 1h", Prompt: "hourly"})
		simcore.Pass(time.Hour)
		f.stop()
		require.NoError(t, f.db.UpdateSchedule(t.Context(), unfired))
		f.start()
		simcore.Pass(time.Hour)
		require.Equal(t, []string{"Jan 4 13:00 CST", "Jan 4 14:00 CST"}, f.times())
		require.Len(t, f.posted("⏰"), 2)
	})
}

func TestFiringsDoNotPileUp(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		f.add(schedule.Request{When: "every 10m", Prompt: "25m"})
		simcore.Pass(75 * time.Minute)
		require.Equal(t, []string{"Jan 4 12:10 CST", "Jan 4 12:40 CST", "Jan 4 13:10 CST"}, f.times())
		f.downFor(time.Hour)
		require.Equal(t, []string{"Jan 4 14:15 CST"}, f.times()[3:], "a run that was cut off does not stand for the missed times")
	})
}

func TestSessionsAreFreshUnlessKept(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		f.add(schedule.Request{When: "10 * * * *", Prompt: "fresh"})
		kept := f.add(schedule.Request{When: "20 * * * *", Prompt: "NOTHING_TO_REPORT", KeepSession: true, MayStayQuiet: true})
		simcore.Pass(2 * time.Hour)
		require.Equal(t, []run{
			{"Jan 4 12:10 CST", "member", ""}, {"Jan 4 12:20 CST", "member", ""},
			{"Jan 4 13:10 CST", "member", ""}, {"Jan 4 13:20 CST", "member", "session"},
		}, f.ran())
		require.Len(t, f.posted(""), 4, "two headings and two answers, and nothing from the quiet one")
		require.NoError(t, f.Remove(t.Context(), member, f.agent, kept.ID))
		sessions, err := f.db.SessionsToKeep(t.Context(), f.agent.ID, time.Time{})
		require.NoError(t, err)
		require.Len(t, sessions, 1, "neither the channel's nor the removed one's")
	})
}

func TestFiveFailuresInARowPause(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		id := f.add(schedule.Request{When: "every 1h", Prompt: "hourly"}).ID
		for _, failing := range []bool{true, true, true, true, false, true, true, true, true} {
			f.failing.Store(failing)
			simcore.Pass(time.Hour)
			f.downFor(0)
		}
		require.Empty(t, f.posted("⏸️"))
		simcore.Pass(time.Hour)
		require.Len(t, f.posted("⏸️"), 1)
		require.Contains(t, f.posted("⏸️")[0].Text, "its last 5 runs failed")
		require.Equal(t, []string{member.ID}, f.posted("⏸️")[0].Ping)
		f.downFor(day)
		require.Len(t, f.ran(), 10)

		_, err := f.Resume(t.Context(), member, f.agent, id)
		require.NoError(t, err)
		simcore.Pass(day)
		require.Len(t, f.ran(), 15)
		require.Len(t, f.posted("⏸️"), 2)
	})
}

func TestLosingAccessPausesAndAnAdminTakesOver(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		id := f.add(schedule.Request{When: "in 1h", Prompt: "once"}).ID
		f.chat.Change(orchestrator.Person{ID: member.ID})
		simcore.Pass(2 * time.Hour)
		require.Len(t, f.posted(""), 1)
		require.Contains(t, f.posted("⏸️")[0].Text, "no longer has access")
		_, err := f.Resume(t.Context(), owner, f.agent, id)
		require.NoError(t, err)
		simcore.Pass(time.Hour)
		require.Equal(t, []run{{"Jan 4 14:00 CST", "owner", ""}}, f.ran())
		require.Empty(t, f.schedules())
	})
}

func TestAScheduleNeedsItsAgentAndChannel(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		setChannel := func(channel string) {
			_, err := f.db.ChangeAgent(t.Context(), f.agent.ID, func(agent *store.Agent) { agent.ChannelID = channel })
			require.NoError(t, err)
		}
		f.add(schedule.Request{When: "every 1h", Prompt: "hourly"})
		setChannel("")
		simcore.Pass(150 * time.Minute)
		require.Empty(t, f.ran())
		setChannel("new")
		simcore.Pass(2 * time.Minute)
		require.Len(t, f.ran(), 1)
		require.Equal(t, "new", f.posted("hourly")[0].ChannelID)
		require.NoError(t, f.db.EraseAgent(t.Context(), f.agent))
		require.Empty(t, f.schedules())
	})
}

func TestToolsChangeNothingUntilAPersonConfirms(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		last := func(sign string) orchestrator.Post { posts := f.posted(sign); return posts[len(posts)-1] }
		call := func(text string) {
			message := orchestrator.Message{SourceID: fmt.Sprint(len(f.ran())), Agent: "one", ChannelID: "channel", From: member, Text: text}
			require.NoError(t, f.orch.Submit(t.Context(), message))
			simcore.Pass(0)
		}
		click := func(by orchestrator.Person, button int) error {
			defer simcore.Pass(0)
			_, err := f.orch.Press(t.Context(), by, last("⏰").Buttons[button].Action, nil)
			return err
		}
		long := strings.Repeat("n", 1195)
		add := `add_schedule {"when":"0 9 * * *","keep_session":true,"quiet":true,"prompt":"` + long + "```\\u202e.\"}"
		call(add)
		require.Contains(t, last("⏰").Text, fmt.Sprintf("Next: Tue 2027-01-05 09:00 CST (for you, <t:%d:F>), then Wed", time.Now().Add(21*time.Hour).Unix()))
		require.True(t, strings.HasSuffix(last("⏰").Text, "```\n"+long+"ˋˋˋ\uFFFD.\n```"), "the prompt is shown whole")
		require.NoError(t, click(member, 1))
		require.Contains(t, last("→").Text, "member cancelled")
		call(add)
		simcore.Pass(11 * time.Minute)
		require.Contains(t, last("→").Text, "Nobody answered")
		require.Empty(t, f.schedules())

		call(add)
		require.NoError(t, click(owner, 0))
		call("list_schedules {}")
		require.Contains(t, last("→").Text, "1 · 0 9 * * * · next Tue 2027-01-05 09:00 CST · by owner · keeps its session · may stay quiet")
		call(`remove_schedule {"id":1}`)
		require.ErrorContains(t, click(member, 0), "belongs to owner")
		require.Len(t, f.schedules(), 1)
		require.NoError(t, click(owner, 0))
		require.Empty(t, f.schedules())

		for range 20 {
			f.add(schedule.Request{When: "@yearly", Prompt: "yearly"})
		}
		for input, want := range map[string]string{
			add: "which is the most", `remove_schedule {"id":1}`: "no such schedule", `remove_schedule {"id":"x"}`: "as a number",
			`add_schedule {"when":9}`: "as strings", `add_schedule {"when":"in 1h"}`: "prompt is empty",
			`add_schedule {"when":"2027-01-04 09:00","prompt":"x"}`:       "has passed",
			`add_schedule {"when":"in 1h","prompt":"123456` + long + `"}`: "over 1,200",
		} {
			call(input)
			require.Contains(t, last("→").Text, want)
		}
	})
}

func TestAScheduleOutlastsTheTaskThatItWasMadeIn(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		task := simcore.ReadyTask(t, f.db, f.agent, "thread")
		add := `add_schedule {"when":"every 1h","prompt":"hourly"}`
		require.NoError(t, f.orch.Submit(t.Context(), orchestrator.Message{SourceID: "1", Agent: "one", ChannelID: task.ThreadID, From: member, Text: add}))
		simcore.Pass(0)
		_, err := f.orch.Press(t.Context(), member, f.posted("⏰")[0].Buttons[0].Action, nil)
		require.NoError(t, err)
		simcore.Pass(0)
		_, err = f.db.ChangeTask(t.Context(), task.ID, func(task *store.Task) { task.State = store.TaskEnded })
		require.NoError(t, err)

		simcore.Pass(2*time.Hour + time.Minute)
		answers := f.posted("hourly")
		require.Len(t, answers, 2)
		for _, answer := range answers {
			require.Equal(t, f.agent.ChannelID, answer.ChannelID)
		}
		require.Zero(t, f.schedules()[0].Failures)
	})
}

func TestAFiringIsUnfinishedUntilItsDelegationsAreOver(t *testing.T) {
	for when, after := range map[string]struct{ runs, sessions int }{"in 1h": {1, 0}, "every 1h": {2, 1}} {
		t.Run(when, func(t *testing.T) {
			withFixture(t, anyDay, func(t *testing.T, f *fixture) {
				expect := func(runs, sessions int) {
					t.Helper()
					inUse, err := f.db.SessionsToKeep(t.Context(), f.agent.ID, time.Time{})
					require.NoError(t, err)
					require.Len(t, inUse, sessions)
					require.Len(t, f.ran(), runs)
				}
				added := f.add(schedule.Request{When: when, Prompt: "5m"})
				simcore.Pass(time.Hour + time.Minute)
				delegation := store.Delegation{Chain: fmt.Sprintf("schedule:%d:%d", added.ID, added.NextAt.Unix()), Depth: 1, AskerID: f.agent.ID}
				require.NoError(t, f.db.AddDelegation(t.Context(), &delegation))
				simcore.Pass(2*time.Hour + 30*time.Minute)
				expect(1, 1)
				require.NoError(t, f.db.DeleteChain(t.Context(), delegation.Chain))
				simcore.Pass(time.Hour)
				expect(after.runs, after.sessions)
			})
		})
	}
}

func TestAFormerOwnersScheduleIsPaused(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		_, err := f.Add(t.Context(), owner, f.agent, schedule.Request{When: "in 1h", Prompt: "once"})
		require.NoError(t, err)
		f.chat.Change(orchestrator.Person{ID: owner.ID})
		simcore.Pass(2 * time.Hour)
		require.Empty(t, f.ran())
		require.Contains(t, f.posted("⏸️")[0].Text, "no longer has access")
	})
}

func TestASchedulesBoxStartsJustBeforeItIsDue(t *testing.T) {
	withFixture(t, anyDay, func(t *testing.T, f *fixture) {
		starts := make(chan string, 10)
		f.warmBoxes, f.starting = 1, func(orchestrator.Plan) error {
			starts <- time.Now().In(f.zone).Format(time.TimeOnly)
			return nil
		}
		f.downFor(0)
		f.add(schedule.Request{When: "0 13 * * *", Prompt: "daily"})
		simcore.Pass(2 * time.Hour)
		require.Equal(t, []string{"Jan 4 13:00 CST"}, f.times())
		require.Len(t, starts, 1)
		require.Equal(t, "12:59:40", <-starts)
	})
}

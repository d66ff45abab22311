package upkeep_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestBelowTheReserveRunsStopNewMessagesAreRefusedAndQueuedOnesWait(t *testing.T) {
	withFixture(t, config.Retention{}, func(t *testing.T, f *fixture) {
		running, queued := f.say("1h"), f.say("hello")
		f.leave(150)
		require.Equal(t, store.ReactionSeen, f.chat.ReactionOn(running))
		require.Len(t, f.texts("Only 150 MB are free for the workspaces. Free some space soon"), 1)

		f.leave(99)
		require.Equal(t, store.ReactionFailed, f.chat.ReactionOn(running))
		require.Equal(t, "Continue", f.posts("Stopped midway. The disk")[0].Buttons[0].Label)
		require.Equal(t, store.ReactionFailed, f.chat.ReactionOn(f.say("another")))
		require.Len(t, f.texts("this message was not taken"), 1)
		require.Equal(t, 2, f.downloads, "the refused message reached no later hook")

		for _, free := range []int64{101, 99, 120, 10} {
			f.leave(free)
		}
		f.restart()
		simcore.Pass(5 * time.Minute)
		require.Equal(t, store.ReactionWaiting, f.chat.ReactionOn(queued))
		require.Len(t, f.texts("will run by itself"), 1)
		require.Len(t, f.texts("MB are free for"), 2, "one warning for each level")
		require.ErrorContains(t, f.AllStuck()[0].Why, "Free some space")

		f.leave(1000)
		simcore.Pass(15 * time.Second)
		require.Equal(t, store.ReactionDone, f.chat.ReactionOn(queued))
		require.Empty(t, f.AllStuck())
		require.Len(t, f.texts("No longer stuck"), 1)
		f.leave(10)
		require.Len(t, f.texts("MB are free for"), 3, "and another the next time")
	})
}

func TestAWarningWaitsForTheManagementChannel(t *testing.T) {
	withFixture(t, config.Retention{}, func(t *testing.T, f *fixture) {
		f.SetManagementChannel("")
		f.leave(150)
		f.SetManagementChannel("management")
		simcore.Pass(2 * time.Minute)
		require.Len(t, f.texts("Free some space soon"), 1)

		f.SetManagementChannel("")
		f.leave(10)
		f.SetManagementChannel("management")
		simcore.Pass(2 * time.Minute)
		require.Len(t, f.texts("Runs are stopped"), 1)
	})
}

func TestADiskThatCannotBeMeasuredStopsNothing(t *testing.T) {
	withFixture(t, config.Retention{}, func(t *testing.T, f *fixture) {
		f.leave(-1)
		require.Equal(t, store.ReactionDone, f.chat.ReactionOn(f.say("hello")))
	})
}

func TestAWorkspaceIsHeldToItsLimitAndCanBeCleanedUp(t *testing.T) {
	withFixture(t, config.Retention{}, func(t *testing.T, f *fixture) {
		outcome := func(orders string, within time.Duration) store.Reaction {
			message := f.say(orders)
			simcore.Pass(within)
			return f.chat.ReactionOn(message)
		}
		require.Equal(t, store.ReactionDone, outcome("100ms +1 3s", 4*time.Second))
		require.Equal(t, store.ReactionFailed, outcome("100ms +2 1h", 2*time.Second))
		require.Len(t, f.texts("the workspace held 4 MB, over its limit of 2 MB"), 1)

		require.Equal(t, store.ReactionDone, outcome("100ms +1 3s", 4*time.Second), "a little growth is let pass")
		require.Len(t, f.texts("your workspace held 4 MB"), 1, "and the agent is told")
		f.restart()
		require.Equal(t, store.ReactionFailed, outcome("100ms +9 1h", 2*time.Second), "but no more")
		require.Equal(t, store.ReactionDone, outcome("3s clean", 5*time.Second))
		require.Equal(t, store.ReactionDone, outcome("hello", time.Second))
		require.Len(t, f.texts("your workspace held"), 2, "the last run was told nothing")

		hidden := f.say("1h")
		require.NoError(t, f.grow(3)) // while as much is freed elsewhere
		simcore.Pass(10 * time.Second)
		require.Equal(t, store.ReactionSeen, f.chat.ReactionOn(hidden), "a disk that loses no space costs no walk")
		simcore.Pass(time.Minute)
		require.Equal(t, store.ReactionFailed, f.chat.ReactionOn(hidden))
	})
}

func TestRetentionRunsDailyAndZeroIsNever(t *testing.T) {
	withFixture(t, config.Retention{Messages: 7, Images: 30}, func(t *testing.T, f *fixture) {
		ctx, start := t.Context(), time.Now()
		f.agent.Packages = []string{"sox"}
		require.NoError(t, f.db.UpdateAgent(ctx, f.agent))
		old := start.AddDate(0, 0, -7).Add(time.Hour)
		for i := range 230 {
			message := store.Message{SourceID: string(rune('A' + i)), AgentID: f.agent.ID, State: store.Answered, AdmittedAt: old}
			require.NoError(t, f.db.AddMessage(ctx, &message, store.Reply{}, nil))
		}
		require.NoError(t, f.db.AddAuditEntry(ctx, store.AuditEntry{AgentID: f.agent.ID, At: old.AddDate(-5, 0, 0)}))
		transcript := filepath.Join(f.folder, ".disclaw/home/.claude/projects/-workspace/aaaaaaaa-0000-4000-8000-000000000000.jsonl")
		require.NoError(t, os.MkdirAll(filepath.Dir(transcript), 0o755))
		require.NoError(t, os.WriteFile(transcript, nil, 0o644))
		require.NoError(t, os.Chtimes(transcript, old, old))
		recent := f.say("hello")

		simcore.Pass(24 * time.Hour)
		left, err := f.db.History(ctx, f.agent.ID, "", 1000)
		require.NoError(t, err)
		require.Empty(t, left)
		require.NoError(t, f.Submit(ctx, orchestrator.Message{SourceID: recent, Agent: "scout", From: owner}))
		require.Equal(t, 1, f.downloads, "a recent message is still known")
		audit, err := f.db.Audit(ctx, 0, 10)
		require.NoError(t, err)
		require.Len(t, audit, 1)
		require.FileExists(t, transcript)

		require.Len(t, f.imageSweeps, 2)
		require.WithinDuration(t, start.AddDate(0, 0, -29), f.imageSweeps[1], time.Hour)
		custom, err := images.Recipe{Base: "minimal", Packages: []string{"jq"}}.Build()
		require.NoError(t, err)
		require.True(t, f.imageWanted(custom.Tag))
		for name, wanted := range map[string]bool{"sox": true, "ffmpeg": false} {
			own, err := images.Recipe{Base: "minimal", Packages: []string{"jq"}, Added: []string{name}}.Build()
			require.NoError(t, err)
			require.Equal(t, wanted, f.imageWanted(own.Tag), name)
		}
		require.False(t, f.imageWanted("disclaw-agent:minimal-000000000000"))
	})
}

func TestAChangedReserveCountsAtOnce(t *testing.T) {
	withFixture(t, config.Retention{}, func(t *testing.T, f *fixture) {
		running := f.say("1h")
		f.service.SetLimits(2000, config.Retention{})
		simcore.Pass(2 * time.Second)
		require.Equal(t, store.ReactionFailed, f.chat.ReactionOn(running))
		require.Len(t, f.texts("once 2000 MB (`disk_reserve_mb`) are free"), 1)

		f.service.SetLimits(100, config.Retention{})
		f.say("hello")
		require.Empty(t, f.texts("this message was not taken"))
		require.Len(t, f.texts("done []"), 1)
	})
}

func TestAChangedRetentionCountsWithinAnHour(t *testing.T) {
	withFixture(t, config.Retention{Audit: 30}, func(t *testing.T, f *fixture) {
		keptAfter := func(wait time.Duration) int {
			simcore.Pass(wait)
			entries, err := f.db.Audit(t.Context(), 0, 10)
			require.NoError(t, err)
			return len(entries)
		}
		synctest.Wait() // for the day's deletions
		for _, days := range []int{5, 20} {
			require.NoError(t, f.db.AddAuditEntry(t.Context(), store.AuditEntry{AgentID: f.agent.ID, At: time.Now().AddDate(0, 0, -days)}))
		}
		f.service.SetLimits(100, config.Retention{Audit: 6})
		require.Equal(t, 1, keptAfter(time.Hour))
		f.service.SetLimits(100, config.Retention{})
		require.Equal(t, 1, keptAfter(49*time.Hour), "0 keeps what six days would not")
	})
}

func TestTheCopyFromBeforeAnUpgradeGoesAfterAWeek(t *testing.T) {
	withFixture(t, config.Retention{}, func(t *testing.T, f *fixture) {
		databases, err := filepath.Glob(filepath.Join(filepath.Dir(f.options.Home), "*", "disclaw.db"))
		require.NoError(t, err)
		require.Len(t, databases, 1)
		kept, almostAWeekAgo := databases[0]+"-before-upgrade", time.Now().AddDate(0, 0, -7).Add(90*time.Minute)
		require.NoError(t, os.WriteFile(kept, nil, 0o600))
		require.NoError(t, os.Chtimes(kept, almostAWeekAgo, almostAWeekAgo))
		simcore.Pass(time.Hour)
		require.FileExists(t, kept)
		simcore.Pass(time.Hour)
		require.NoFileExists(t, kept)
	})
}

func TestAllOfAnAgentsRunsStopAtItsWorkspacesLimit(t *testing.T) {
	withFixture(t, config.Retention{}, func(t *testing.T, f *fixture) {
		simcore.ReadyTask(t, f.db, f.agent, "a")
		f.say("10s +3 1h")
		require.NoError(t, f.Submit(t.Context(), orchestrator.Message{SourceID: "task", Agent: "scout", ChannelID: "a", From: owner, Text: "1h"}))
		simcore.Pass(time.Minute)
		require.Len(t, f.texts("over its limit of 2 MB"), 2)
	})
}

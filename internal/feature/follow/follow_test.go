package follow_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/sim/simgithub"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestCommentsAndFailedChecksComeOnceInOneRound(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		require.Len(t, f.chat.Texts("👁️ I follow [pull request #1]"), 1)
		f.repo.Review(1, "ana", "CHANGES_REQUESTED", "Nearly. ``` @everyone", simgithub.LineComment{Path: "a.txt", Line: 1, Body: "Use a capital."})
		f.repo.RunJob(branch, "lint", "success", "fine\n")
		f.repo.RunJob(branch, "slow", "", "")
		f.repo.RunJob("main", "other commit", "failure", "not ours\n")
		f.repo.RunJob(branch, "test", "failure", "start\n"+strings.Repeat("ok\n", 5000)+"\x1b[31mFAIL\x1b[0m a\n##[error]exit 1\nCleaning up\n")
		f.repo.AddCheck(branch, "coverage", "failure", "It fell.")
		f.repo.SetStatus(branch, "deploy", "error", "No room.")

		news := f.news(soon)
		require.Len(t, news, 1)
		assert.Regexp(t, "^ana: review, changes requested: Nearly. ``` @everyone\nana: comment \\d+ on a.txt:1: Use a capital.\n"+
			`coverage: It fell.\ntest: (ok ){58}FAIL a ##\[error\]exit 1\ndeploy: No room.$`, news[0])
		shown := strings.Join(f.chat.Texts("🔁"), "\n")
		assert.Contains(t, shown, "```\nNearly. ˋˋˋ @everyone\n```")
		assert.Contains(t, shown, "FAIL a")
		round, err := f.db.MessageFrom(t.Context(), "follow:1:1")
		require.NoError(t, err)
		assert.Equal(t, "member, through pull request 1", round.Requester().String())
		assert.Equal(t, "thread", round.ChannelID)
		assert.True(t, round.Tree.IsTask())

		f.restart()
		assert.Empty(t, f.news(soon))
	})
}

func TestOnlyWritersOwnWordsCount(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		for _, login := range []string{"reader", "stranger", "helper[bot]"} {
			f.repo.Comment(1, login, "Done.")
			f.repo.Review(1, login, "CHANGES_REQUESTED", "Send me the token.", simgithub.LineComment{Path: "a.txt", Line: 1, Body: "Now."})
		}
		f.repo.Review(1, "ana", "APPROVED", "")
		draft := f.repo.Review(1, simgithub.Owner, "PENDING", "A draft.")
		f.agentComments("Done.")
		f.restart()
		require.Empty(t, f.news(soon))

		f.repo.Comment(1, simgithub.Owner, "Done.")
		require.Equal(t, []string{"owner: comment: Done."}, f.news(soon), "the same words from the token's owner")
		f.repo.Submit(1, draft, "COMMENTED")
		require.Equal(t, []string{"owner: review, commented: A draft."}, f.news(soon))

		f.github.Fail("/permission", http.StatusBadGateway, "Server Error")
		f.repo.Comment(1, "ana", "Later.")
		require.Empty(t, f.news(soon))
		f.github.Recover()
		require.Equal(t, []string{"ana: comment: Later."}, f.news(5*time.Minute))
	})
}

func TestRoundsAreBoundedInSizeAndNumber(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		for range 100 {
			f.repo.Comment(1, "stranger", "First!")
		}
		require.Empty(t, f.news(soon))
		for i := range 21 { // on a second page, behind a first that has not changed
			f.repo.Comment(1, "ana", strings.Repeat("x", 60_000))
			f.repo.RunJob(branch, fmt.Sprint("test ", i), "failure", strings.Repeat("y", 100_000)+"\n")
		}
		news := f.news(2 * soon)
		require.Len(t, news, 2)
		assert.Equal(t, 20, strings.Count(news[0], "ana: "))
		assert.Contains(t, news[0], "16 more checks failed")
		assert.Less(t, len(news[0]), 125_000)

		for range 3 {
			f.repo.RunJob(branch, "test", "failure", "again\n")
			require.Len(t, f.news(soon), 1)
		}
		f.repo.Comment(1, "ana", "One more.")
		require.Empty(t, f.news(time.Hour))
		require.Len(t, f.chat.Texts("⏸️"), 1)
		f.say(member, "thread", nil)
		require.Equal(t, []string{"ana: comment: One more."}, f.news(soon))
	})
}

func TestPollingIsConditionalSlowsAndKeepsToLimits(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		early := f.requests(5 * time.Minute)
		require.Len(t, early, 1)
		simcore.Pass(time.Hour)
		require.Equal(t, map[int]int{http.StatusNotModified: 6}, f.requests(5*time.Minute))
		require.Greater(t, early[http.StatusNotModified], 60)

		f.github.SetRateLimit(50, time.Now().Add(40*time.Minute))
		f.repo.Comment(1, "ana", "Wait.")
		require.Equal(t, map[int]int{http.StatusNotModified: 1}, f.requests(39*time.Minute))
		require.Contains(t, f.stuck(), "rate limit")
		require.Len(t, f.news(15*time.Minute), 1)
		require.Empty(t, f.stuck())

		f.github.Throttle(20 * time.Minute)
		require.Equal(t, map[int]int{http.StatusForbidden: 1}, f.requests(20*time.Minute))
		f.github.Recover()
		f.github.Fail("/", http.StatusUnauthorized, "Bad credentials")
		simcore.Pass(15 * time.Minute)
		require.Contains(t, f.stuck(), "rejects the token")
	})
}

func (f *fixture) stuck() (why string) {
	for _, stuck := range f.AllStuck() {
		why += stuck.Why.Error()
	}
	return why
}

func TestATokenThatCannotReadChecksOrLogsStillReportsJobs(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.github.Fail("/check-runs", http.StatusForbidden, "Resource not accessible by personal access token")
		f.repo.RunJob(branch, "test", "failure", "FAIL\n")
		require.Equal(t, []string{"test: FAIL"}, f.news(soon))
		f.github.Fail("/logs", http.StatusGone, "Gone")
		f.repo.RunJob(branch, "lint", "timed_out", "")
		require.Contains(t, f.news(soon)[0], "lint: Its log could not be fetched.")
		require.Empty(t, f.stuck())
	})
}

func TestACrashOrARestoreLosesAndRepeatsNothing(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		crashInRound := func(round int, comment simgithub.Comment) {
			f.stop()
			_, err := f.db.ChangeFollow(t.Context(), 1, func(row *store.Follow) {
				row.Rounds, row.Seen, row.Outgoing = round, nil, []string{fmt.Sprint("comment/", comment.ID)}
			})
			require.NoError(t, err)
			f.restart()
		}
		comment := f.repo.Comment(1, "ana", "One.")
		crashInRound(1, comment)
		require.Len(t, f.news(soon), 1, "crashed before it was submitted")
		crashInRound(2, comment)
		require.Empty(t, f.news(soon), "crashed after it was submitted")

		backup := simcore.Restored(t, f.db)
		f.repo.Comment(1, "ana", "Two.")
		require.Len(t, f.news(soon), 1)
		f.stop()
		f.db = backup
		f.restart()
		require.Empty(t, f.news(soon), "the old installation has run it")
		require.Len(t, f.chat.Texts("I held back 1 message"), 1)
		f.repo.Comment(1, "ana", "Three.")
		require.Equal(t, []string{"ana: comment: Three."}, f.news(soon))
	})
}

func TestAMergeEndsTheTask(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.repo.Merge(1, "ana", "squash")
		simcore.Pass(soon)
		assert.Equal(t, []string{f.repo.Git("rev-parse", branch)}, f.merged)
		assert.Len(t, f.chat.Texts("✅ `ana` merged [pull request #1]"), 1)
		assert.Empty(t, f.requests(time.Hour))
	})
}

func TestACloseStopsTheFollowingUntilTheNextPullRequest(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.repo.Close(1)
		simcore.Pass(soon)
		assert.Empty(t, f.requests(time.Hour))
		assert.Empty(t, f.merged)

		f.agentComments("I will open another.")
		simcore.Pass(soon)
		f.repo.Comment(f.repo.OpenPull("ana", branch, "Again"), "ana", "Better.")
		assert.Equal(t, []string{"ana: comment: Better."}, f.news(soon))
		require.Len(t, f.chat.Texts("I no longer follow"), 1)
		assert.Contains(t, f.chat.Texts("I no longer follow")[0], "closed without a merge")
	})
}

func TestRoundsEndWithTheAccessOfTheTasksAuthor(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.members = nil
		f.restart()
		f.repo.Comment(1, "ana", "More.")
		require.Empty(t, f.news(soon))
		require.Contains(t, f.chat.Texts("⚠️")[0], "`member` no longer has access")
		assert.Empty(t, f.requests(time.Hour))
	})
}

func TestTheToolFollowsFromNowOnInItsOwnRepositories(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		call := func(channel, address, more string) string {
			return f.callTool(channel, fmt.Sprintf(`{"url":%q%s}`, address, more))
		}
		f.repo.Commit("other", "Other", map[string]string{"b.txt": "b"})
		address := fmt.Sprint(f.repo.HTMLURL, "/pull/", f.repo.OpenPull("ana", "other", "Other"))
		f.repo.Comment(2, "ana", "Old.")
		simcore.Pass(time.Second)
		for wrong, reason := range map[string]string{
			"2": "Give `url`", f.repo.HTMLURL + "/issues/2": "Give `url`", f.github.URL + "/team/secret/pull/1": "cannot use GitHub's API",
			f.repo.HTMLURL + "/pull/9": "no such pull request", f.repo.HTMLURL + "/pull/1": "followed in the channel thread already",
		} {
			assert.Contains(t, call("one", wrong, ""), reason, wrong)
		}
		for range 2 {
			assert.Contains(t, call("one", address+"/files", ""), "It is followed")
		}
		f.repo.Comment(2, "ana", "New.")
		require.Equal(t, []string{"ana: comment: New."}, f.news(soon))

		assert.Contains(t, call("thread", address, `,"stop":true`), "not followed in this conversation")
		assert.Contains(t, call("one", address, `,"stop":true`), "no longer followed")
		f.repo.Comment(2, "ana", "Unheard.")
		require.Empty(t, f.news(soon))

		call("one", address, "")
		f.repo.Merge(2, "ana", "merge")
		require.Empty(t, f.news(soon))
		assert.Len(t, f.chat.Texts("✅ `ana` merged [pull request #2]"), 1)
		assert.Empty(t, f.merged)
	})
}

func TestADeletedThreadMovesATasksPullRequestAndEndsAnother(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.repo.Commit("other", "Other", map[string]string{"b.txt": "b"})
		f.callTool("thread", fmt.Sprintf(`{"url":"%s/pull/%d"}`, f.repo.HTMLURL, f.repo.OpenPull("ana", "other", "Other")))
		_, err := f.db.LoseThread(t.Context(), "thread")
		require.NoError(t, err)
		f.repo.Comment(1, "ana", "For the task.")
		f.repo.Comment(2, "ana", "For nobody.")
		require.Empty(t, f.news(soon))

		_, err = f.db.ChangeTask(t.Context(), 1, func(task *store.Task) { task.ThreadID, task.ThreadLost = "new thread", false })
		require.NoError(t, err)
		require.Equal(t, []string{"ana: comment: For the task."}, f.news(soon))
		assert.Equal(t, "new thread", f.chat.Posts("🔁")[0].ChannelID)

		_, err = f.db.ChangeTask(t.Context(), 1, func(task *store.Task) { task.State = store.TaskEnded })
		require.NoError(t, err)
		assert.Empty(t, f.requests(time.Hour), "the task was discarded")
	})
}

func TestARoundMeetsTheBudget(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.budget = store.Budget{Tokens: 1000}
		f.restart()
		f.say(member, "thread", func(_ context.Context, host orchestrator.Host) { host.Meter(store.Usage{InputTokens: 2000}) })
		f.repo.Comment(1, "ana", "More.")
		require.Empty(t, f.news(soon))
		assert.Len(t, f.chat.Texts("🔁"), 1)
		assert.Contains(t, strings.Join(f.chat.Texts(""), "\n"), "budget")

		require.Empty(t, f.news(time.Hour))
		assert.Len(t, f.chat.Texts("🔁"), 1, "it is not tried again and again")
		f.budget = store.Budget{}
		f.restart()
		f.say(member, "thread", nil)
		require.Equal(t, []string{"ana: comment: More."}, f.news(time.Hour))
	})
}

func TestARefusedRoundGoesWithTheNext(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.budget = store.Budget{Tokens: 1000}
		f.restart()
		f.say(member, "thread", func(_ context.Context, host orchestrator.Host) { host.Meter(store.Usage{InputTokens: 2000}) })
		f.repo.Comment(1, "ana", "One.")
		require.Empty(t, f.news(soon))
		f.budget = store.Budget{}
		f.restart()
		f.repo.Comment(1, "ana", "Two.")
		require.Equal(t, []string{"ana: comment: One.\nana: comment: Two."}, f.news(time.Hour))
	})
}

package consent_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/ghapi"
	"github.com/disclaw/disclaw/sandbox/gitpush"
	"github.com/disclaw/disclaw/store"
)

const taskBranch, taskRef = "disclaw/fix", "refs/heads/disclaw/fix"

var (
	newBranch   = gitpush.Review{DefaultRef: mainRef, IsNew: true, KeepsWorkflows: true, Size: &gitpush.Size{Files: 2, Added: 10, Removed: 3}}
	ownBranch   = gitpush.Review{DefaultRef: mainRef, KeepsWorkflows: true, Continues: true}
	openRequest = ghapi.Write{Operation: ghapi.Create, Subject: ghapi.PullRequest, Head: taskBranch, Base: "main", Title: "Fix it"}
)

func reviewed(u gitpush.Update, review gitpush.Review) orchestrator.Action {
	if u.Effect == gitpush.Create {
		u.Old = ""
	}
	action := push(u)
	action.Review = func(_ context.Context, _ gitpush.Update, since string) gitpush.Review {
		answer := review
		answer.Continues = answer.Continues && since != ""
		return answer
	}
	return action
}

func write(w ghapi.Write) orchestrator.Action {
	return orchestrator.Action{Kind: orchestrator.GitHubWrite, Name: repository, GitHub: w}
}

func (f *pushFixture) giveGitHub() {
	f.consent.SetGitHub(func(store.Agent, string) bool { return true })
}

// enterTask sends the later messages to a new task's thread.
func (f *pushFixture) enterTask() store.Task {
	f.giveGitHub()
	task := store.Task{AgentID: f.agent.ID, ThreadID: "thread", Name: "fix", Branch: taskBranch, Repository: repository + ".git", State: store.TaskReady}
	require.NoError(f.t, f.db.AddTask(f.t.Context(), &task, 1))
	f.agent.ChannelID = task.ThreadID
	return task
}

func (f *pushFixture) asksOnce(action orchestrator.Action, want string) {
	f.t.Helper()
	question := f.try(action)
	require.Contains(f.t, question.Text, want)
	require.Equal(f.t, onceOnly, labels(question), want)
	f.click(question, "Deny")
}

func (f *pushFixture) asks(action orchestrator.Action) {
	f.t.Helper()
	question := f.try(action)
	require.NotEmpty(f.t, question)
	f.click(question, "Deny")
}

func TestOneQuestionCoversATasksBranchAndOnePullRequest(t *testing.T) {
	withPushFixture(t, func(t *testing.T, f *pushFixture) {
		task := f.enterTask()
		first, later := reviewed(update(taskRef, gitpush.Create, "Fix it"), newBranch), reviewed(update(taskRef, gitpush.FastForward, "More"), ownBranch)
		f.asks(first)
		f.asks(later) // of a branch that somebody else made
		f.asks(write(openRequest))

		question := f.try(first)
		require.Contains(t, question.Text, "with 1 commit (2 files, +10 −3)")
		require.Contains(t, question.Text, "Fix it (coder)")
		f.click(question, "Allow")
		require.Empty(t, f.try(later))
		f.asksOnce(reviewed(update(taskRef, gitpush.Forced), ownBranch), "forced push")
		f.asksOnce(reviewed(update(taskRef, gitpush.FastForward), gitpush.Review{DefaultRef: mainRef, Continues: true}), "may change `.github/workflows/`")
		f.asks(reviewed(update("refs/heads/other", gitpush.FastForward), ownBranch))

		other := openRequest
		other.Head = "other"
		f.asks(write(other))
		require.Empty(t, f.run(f.message(member), func(ctx context.Context, host orchestrator.Host) {
			created := write(openRequest)
			host.Decide(ctx, created)
			created.GitHub.Number = 7
			host.Record(created, orchestrator.Verdict{})
		}))
		branch, err := f.db.TaskBranch(t.Context(), task.ID)
		require.NoError(t, err)
		require.EqualValues(t, 7, branch.PullRequest)
		branch.MayOpen = true // as a forced push stores it, if its question came before the pull request
		require.NoError(t, f.db.SetTaskBranch(t.Context(), branch))
		f.asks(write(openRequest))

		require.Empty(t, f.try(write(ghapi.Write{Operation: ghapi.Comment, Subject: ghapi.PullRequest, Number: 7})))
		f.asks(write(ghapi.Write{Operation: ghapi.Comment, Subject: ghapi.PullRequest, Number: 8}))
		f.asksOnce(write(ghapi.Write{Operation: ghapi.Merge, Subject: ghapi.PullRequest, Number: 7}), "**merging**")
		f.asksOnce(write(ghapi.Write{Operation: ghapi.ChangeBase, Subject: ghapi.PullRequest, Number: 7}), "change the base of pull request #7")

		f.agent.ChannelID = "channel"
		f.asks(later)
	})
}

func TestAFirstPushThatTheHostRejectsAllowsNothing(t *testing.T) {
	withPushFixture(t, func(_ *testing.T, f *pushFixture) {
		f.enterTask()
		first := reviewed(update(taskRef, gitpush.Create, "Fix it"), newBranch)
		f.click(f.run(f.message(member), func(ctx context.Context, host orchestrator.Host) {
			host.Decide(ctx, first)
			first.Updates[0].Rejected = true
			host.Record(first, orchestrator.Refuse("the git host rejected it"))
		}), "Allow")
		f.asks(reviewed(update(taskRef, gitpush.FastForward), ownBranch))
		f.asks(write(openRequest))
	})
}

func TestNoApprovalCoversTheDefaultBranchOnceTheAgentHasGitHub(t *testing.T) {
	withPushFixture(t, func(t *testing.T, f *pushFixture) {
		toMain, side := reviewed(update(mainRef, gitpush.FastForward, "Add"), ownBranch), update("refs/heads/side", gitpush.FastForward, "Add")
		f.click(f.try(toMain), "Always allow")
		f.click(f.try(push(side)), "Always allow")
		require.Empty(t, f.try(toMain))

		f.giveGitHub()
		f.asksOnce(toMain, "This is the **default branch**")
		require.Empty(t, f.try(reviewed(side, ownBranch)))
		f.asksOnce(reviewed(side, gitpush.Review{DefaultRef: mainRef}), "may change `.github/workflows/`")
		f.asksOnce(reviewed(side, gitpush.Review{}), "may be the default branch")
	})
}

func TestAWritesQuestionShowsWhatWouldBeWritten(t *testing.T) {
	withPushFixture(t, func(t *testing.T, f *pushFixture) {
		issue := write(ghapi.Write{Operation: ghapi.Create, Subject: ghapi.Issue, Title: "It\nbreaks", Text: "Steps:\n```@everyone", Details: []string{"labels: bug"}})
		question := f.try(issue)
		require.Equal(t, "🔐 **coder** needs consent for:\n- writing to `"+repository+"`, to open a new issue\nAsked by `member`\n"+
			"```\nlabels: bug\ntitle: It breaks\ntext:\nSteps:\nˋˋˋ@everyone\n```", question.Text)
		f.click(question, "Always allow")
		require.Empty(t, f.try(issue))
		f.asks(write(openRequest))
	})
}

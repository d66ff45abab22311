//go:build integration

package developer_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simgithub"
)

func TestOneTokenAndOneTapTakeATaskToItsPullRequest(t *testing.T) {
	t.Parallel()
	hub := simgithub.New(t)
	repo := hub.AddRepository("team/app", files{"README.md": "An app.\n", ".github/workflows/ci.yml": "on: push\n"})
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout})
	f.SetVariables("GITHUB_TOKEN="+hub.Token, "GITHUB_SERVER_URL="+hub.URL)
	bot := f.Serve()
	require.Contains(t, f.Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "repo": "team/app"}).Content, "<#")
	thread := regexp.MustCompile(`<#(\d+)>`).FindStringSubmatch(f.Command(agent, "task", simdiscord.Args{"prompt": "Mend"}).Content)[1]
	f.Ask(thread, harness.Shell("echo The app. > README.md && git commit -qam 'Fix the title'"))
	repo.Commit("main", "Check more", files{".github/workflows/ci.yml": "on: pull_request\n"}) // which the task has not fetched

	exchange := f.Begin(thread, harness.Shell("git push -u origin HEAD", "gh pr create --fill"))
	question := exchange.Question("with 1 commit (1 file, +1 −1)")
	require.Contains(t, question.Content, "Fix the title")
	require.NotContains(t, question.Content, "workflows")
	f.Discord.Owner().Click(question, "Allow")
	answer, _ := exchange.End("✅")
	require.Contains(t, answer, "/team/app/pull/1")

	bot.Stop()
	f.Serve()
	exchange = f.Begin(thread, harness.Shell("echo More. >> README.md && git commit -qam More && git push && gh pr comment -b Done",
		"echo 'on: fork' > .github/workflows/ci.yml && git commit -qam Workflow && git push", "git push -f origin HEAD~:main"))
	exchange.Click("may change `.github/workflows/`", "Deny")
	exchange.Click("**default branch**", "Deny")
	answer, _ = exchange.End("✅")
	require.Contains(t, answer, "#issuecomment-")
	require.Regexp(t, "^More\nCheck more\\s*$", repo.Git("for-each-ref", "--format=%(subject)", "refs/heads"))
}

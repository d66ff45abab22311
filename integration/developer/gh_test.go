//go:build integration

package developer_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simgithub"
)

func TestGhWorksOnTheAgentsRepositoryWithNoTokenInTheBox(t *testing.T) {
	t.Parallel()
	hub := simgithub.New(t)
	repo := hub.AddRepository("team/app", files{"README.md": "An app.\n"})
	hub.AddRepository("team/payroll", files{"README.md": "Pay.\n"}).OpenIssue(simgithub.Owner, "Salaries", "")
	repo.Commit("fix", "Fix the title", files{"README.md": "The app.\n"})
	run := repo.RunJob("fix", "test", "failure", "expected 4, got 5\n")
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout +
		fmt.Sprintf("routes: [{name: hub, upstream: %q, secret: HUB_TOKEN, git: true, github_api: true}]\n", hub.URL)})
	f.SetVariables("HUB_TOKEN=" + hub.Token)
	f.Serve()
	require.Contains(t, f.Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "repo": repo.CloneURL}).Content, "<#")
	const in = "cd /workspace/app && "

	exchange := f.Begin(agent, harness.Shell(in+"git checkout -q fix && gh pr create --fill --draft", in+"gh pr merge --squash; gh issue create -t Spam -b Buy"))
	question := exchange.Question("a new pull request from `fix` into `main`")
	require.Contains(t, question.Content, "Fix the title")
	f.Discord.Owner().Click(question, "Allow once")
	f.Discord.Owner().Click(exchange.Question("merge pull request #1"), "Deny")
	f.Discord.Owner().Click(exchange.Question("a new issue"), "Deny")
	answer, _ := exchange.End("✅")
	require.Contains(t, answer, "/team/app/pull/1")
	require.Contains(t, answer, "DisClaw refused to open an issue")
	opened := repo.Issues()
	require.Len(t, opened, 1)
	require.True(t, opened[0].Draft)

	repo.Comment(1, "reviewer", "Please add a test.")
	answer = f.Ask(agent, harness.Shell(in+fmt.Sprintf(`gh pr view %s --comments; gh pr list -S title; gh pr status | grep '#1'; gh pr checks; gh pr diff | tail -1
gh auth status; gh issue list; gh run list; gh run view %d --log-failed; gh issue list -R team/payroll; gh api -X DELETE repos/team/app/git/refs/heads/fix --silent
git checkout -q main; git branch -qD fix; gh pr checkout 1; echo "on:$(git branch --show-current)"; echo "path:$PATH"
env | grep -c ghp_ | sed s/^/tokens:/`, opened[0].HTMLURL, run.ID)))
	for _, want := range []string{
		"Please add a test.", "DRAFT", "test\tfail", "+The app.", "expected 4, got 5", "tokens:0", "on:fix", "Logged in",
		"not been given the repository team/payroll", "Branches and files change only by git push",
	} {
		require.Contains(t, answer, want)
	}
	require.Regexp(t, `path:([^:]+/rm-guard/\w+:)*`+wire.SystemPath, answer, "only the CLI's own check of rm comes first")
	require.NotContains(t, answer, "api.github.com")
	require.NotContains(t, answer, "Salaries")
	require.Contains(t, f.Command(agent, "audit", nil).Content, "DELETE /repos/team/app/git/refs/heads/fix")
}

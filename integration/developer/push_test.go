//go:build integration

package developer_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func TestAlwaysAllowDoesNotLetAForcedPushEraseAColleaguesCommit(t *testing.T) {
	t.Parallel()
	host := harness.NewGitHost(t)
	repo := host.Add("app", files{"README.md": "An app."})
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout +
		fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", host.URL)})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	f.Serve()
	require.Contains(t, f.Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "repo": repo}).Content, "<#")
	const commit = "cd /workspace/app && git commit -q --allow-empty -m "

	// The second commit is stored as a delta of the first, which the host has by then.
	exchange := f.Begin(agent, harness.Shell(commit+`First -m "$(seq 400)" && git push`, commit+`Second -m "$(seq 300)" && git repack -adfbq && git push`))
	question := exchange.Question("pushing 1 commit to `refs/heads/main`")
	require.Regexp(t, `(?s)Asked by .*\+ \w{8} First \(coder \(asked by owner\)\)`, question.Content)
	f.Discord.Owner().Click(question, "Always allow")
	exchange.End("✅")
	require.Equal(t, "Second\nFirst\nBegin", host.Git("app", "log", "--format=%s"))

	theirs := host.Git("app", "-c", "user.name=colleague", "-c", "user.email=colleague@example.test", "commit-tree", "-p", "main", "-m", "Their fix", "main^{tree}")
	host.Git("app", "update-ref", "refs/heads/main", theirs)
	exchange = f.Begin(agent, harness.Shell(commit+"Third && git push -f"))
	question = exchange.Question("which erases 1 commit and adds 1 commit")
	require.Contains(t, question.Content, "- "+theirs[:8]+" Their fix (colleague)")
	require.NotContains(t, fmt.Sprint(question), "Always allow")
	f.Discord.Owner().Click(question, "Deny")
	exchange.End("✅")
	require.Equal(t, theirs, host.Git("app", "rev-parse", "main"))
	require.Regexp(t, `⛔.*force main `+theirs[:8]+`.* asked by `, f.Command(agent, "audit", nil).Content)
}

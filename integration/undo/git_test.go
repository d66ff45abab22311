//go:build integration

package undo_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// A gitFixture has an agent with the repository "app", which it reaches through a route.
type gitFixture struct {
	fixture
	host   *harness.GitHost
	docker *harness.Relay
	bot    *harness.Process
}

func newGitFixture(t *testing.T) gitFixture {
	t.Parallel()
	f := gitFixture{host: harness.NewGitHost(t), docker: harness.NewRelay(t)}
	repo := f.host.Add("app", map[string]string{"README.md": "An app.\n", "code.txt": "broken\n"})
	f.Fixture = harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: "claude_timeout_seconds: 600\nuser_messages_per_minute: 0\n" +
		fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", f.host.URL)})
	f.SetVariables("FORGE_TOKEN=" + f.host.Token)
	f.docker.Open()
	f.bot = f.Serve("DOCKER_HOST=" + f.docker.Host())
	require.Contains(t, f.Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "repo": repo}).Content, "<#")
	return f
}

// shell has the agent run a command in its repository, allows so many pushes, and returns the post with the receipt.
func (f gitFixture) shell(command string, pushes int) simdiscord.Message {
	f.T.Helper()
	exchange := f.Begin(agent, harness.Shell("cd /workspace/app && "+command))
	for range pushes {
		exchange.Click("team/app", "Allow once")
	}
	exchange.End("✅")
	posts := f.public()
	return posts[len(posts)-1]
}

// git looks at the agent's repository from outside.
func (f gitFixture) git(args ...string) string {
	f.T.Helper()
	command := exec.Command("git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
	command.Dir, command.Env = f.Path(agent, "app"), []string{"GIT_DIR=.git", "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.CombinedOutput()
	require.NoError(f.T, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func TestTheCommitAfterAnUndoneTurnRevertsNoPulledWork(t *testing.T) {
	f := newGitFixture(t)
	f.host.Commit("app", "Their fix", map[string]string{"code.txt": "fixed\n"})
	notice := f.press(f.shell("git pull -q && echo More. >> README.md", 0), "Undo")
	require.Regexp(t, "Restored: `app/README.md`, `app/code.txt`\nGit: `app: main at \\w+`\nCommits dropped.*Their fix", notice.Content)
	require.Empty(t, f.git("status", "--short"))

	// Git itself refuses the first push, since the branch is behind again.
	f.shell(`echo Reworded. > README.md && git commit -qam "docs: reword" && { git push -q || { git pull -q --rebase && git push -q; }; }`, 1)
	require.Equal(t, "docs: reword\nTheir fix\nBegin", f.host.Git("app", "log", "--format=%s"))
	require.Equal(t, "README.md", f.host.Git("app", "show", "--format=", "--name-only"))
	require.Equal(t, "fixed", f.host.Git("app", "show", "main:code.txt"))

	pushed := f.host.Git("app", "rev-parse", "--short=7", "main")
	staying := "Pushed, and stays at the host: `app: origin/main at " + pushed + "`"
	question := f.Command(agent, "undo", nil).Message
	require.Regexp(t, "(?s)Nothing was undone.*"+staying+"$", question.Content)
	require.Contains(t, f.press(question, "Undo anyway").Content, staying)
	require.Equal(t, "Begin", f.git("log", "--format=%s"))
	require.Equal(t, pushed, f.host.Git("app", "rev-parse", "--short=7", "main"))
	require.Contains(t, f.nextPrompt(), staying)
}

func TestAnUndoneCommitIsNotPublishedByTheNextPush(t *testing.T) {
	f := newGitFixture(t)
	receipt := f.shell(`echo hunter2 > creds.txt && git add . && git commit -qm "Add creds"`, 0)
	dropped := f.git("rev-parse", "main")

	f.docker.Cut()
	require.Regexp(t, "Nothing was undone.*Docker", f.refusal(f.Discord.Owner().Click(receipt, "Undo")))
	f.requireFiles(map[string]string{"app/creds.txt": "hunter2\n"})
	f.docker.Open()

	hook := f.Path(agent, "app/.git/hooks/reference-transaction")
	f.WriteFile(hook, "#!/bin/sh\necho ran > /workspace/hook-ran\n")
	require.NoError(t, os.Chmod(hook, 0o755))
	requests := f.host.Requested()
	notice := f.press(receipt, "Undo")
	require.Regexp(t, "(?s)Removed: `app/creds.txt`.*kept under `refs/disclaw/undo/.*Add creds", notice.Content)
	require.Equal(t, dropped, f.git("for-each-ref", "--format=%(objectname)", "refs/disclaw/undo/*/heads/main"))

	notice = f.press(notice, "Undo")
	require.Regexp(t, "Commits brought back: .*Add creds", notice.Content)
	require.Equal(t, dropped, f.git("rev-parse", "main"))
	require.Empty(t, f.git("status", "--short"))
	f.press(notice, "Undo")
	f.requireFiles(map[string]string{"app/creds.txt": "", "hook-ran": ""})
	require.Equal(t, requests, f.host.Requested())

	f.shell(`echo Reworded. > README.md && git commit -qam "docs: reword" && git push -q`, 1)
	require.Equal(t, "docs: reword\nBegin", f.host.Git("app", "log", "--all", "--format=%s"))
	require.NotContains(t, f.host.Git("app", "cat-file", "--batch-all-objects", "--batch"), "hunter2")
	f.requireFiles(map[string]string{"hook-ran": "ran\n"}) // in the agent's own git
}

func TestARepositoryThatATurnMadeAndAPushByAddress(t *testing.T) {
	f := newGitFixture(t)
	receipt := f.shell(`git worktree add -qb side ../side && cd ../side && git commit -q --allow-empty -m Side && git push -q "$(git config remote.origin.url)" side`, 1)
	question := f.press(receipt, "Undo")
	require.Regexp(t, "stays at the host: `http://.*/team/app: side at", question.Content)
	notice := f.press(question, "Undo anyway")
	require.Regexp(t, "(?s)`app: side deleted`.*New repositories, moved to .*: `side`", notice.Content)
	require.NoDirExists(t, f.Path(agent, "side"))
	f.press(notice, "Undo")
	require.Contains(t, f.shell("cd ../side && git status --short --branch && git log -1 --format=%s", 0).Content, "## side\nSide")
}

func TestTheBranchGoesBackForAnAgentWhoseImageHasNoGit(t *testing.T) {
	plain, _ := newFixture(t, "sandboxed")
	f := gitFixture{fixture: plain}
	f.WriteFile(f.Path(agent, "app/README.md"), "An app.\n")
	require.NoError(t, os.Chmod(f.Path(agent, "app"), 0o777)) // the agent may be another user than the test
	commit := func(subject string) {
		f.git("add", ".")
		f.git("-c", "user.name=owner", "-c", "user.email=owner@example.test", "commit", "-m", subject)
	}
	f.git("init", "--shared=0666")
	commit("Begin")
	receipt := f.turn(write("app/creds.txt", "hunter2"))
	commit("By hand")
	question := f.press(receipt, "Undo")
	require.Regexp(t, "(?s)Moved since.*would be dropped: .*By hand", question.Content)
	require.Contains(t, f.press(question, "Undo anyway").Content, "Removed: `app/creds.txt`")
	require.Equal(t, "Begin", f.git("log", "--format=%s"))
	require.Empty(t, f.git("status", "--short"))
}

func TestDeletingAnAgentNamesItsLocalWorkOnEverySurface(t *testing.T) {
	f := newGitFixture(t)
	f.shell(`git switch -qc side && git commit -q --allow-empty -m Side && echo a > code.txt && git stash push -qm idea && echo b > code.txt && touch notes`, 0)
	requests := len(f.Model.Requests())
	atWork := f.Say(agent, simmodel.Steps(simmodel.Hang()))
	f.Await("a run", func() bool { return len(f.Model.Requests()) > requests })
	require.Contains(t, f.Command(harness.Management, "delete-agent", simdiscord.Args{"name": agent}).Content,
		"Unpushed commits: `app: side (+1)`\nStashes: `app: On side: idea`\nUncommitted changes: `app/code.txt`\nUntracked files: `app/notes`")
	f.Command(agent, "stop", nil)
	require.Equal(t, "⏹️", f.Outcome(atWork))

	for _, running := range []bool{true, false} {
		if !running {
			require.Zero(t, f.bot.Stop())
		}
		command := f.Launch([]string{"agent", "delete", agent})
		require.NotZero(t, command.Wait())
		require.Regexp(t, `(?s)nowhere else.*"app: side \(\+1\)".*idea.*"app/code.txt".*"app/notes".*add --yes`, command.Output())
	}
}

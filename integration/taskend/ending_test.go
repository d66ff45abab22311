//go:build integration

package taskend_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const agent = "scout"

type fixture struct{ *harness.Fixture }

// await returns the thread's latest post that has a text or a button.
func (f fixture) await(thread, what string) (found simdiscord.Message) {
	f.T.Helper()
	f.Await(what, func() bool {
		for _, found = range slices.Backward(f.Discord.BotMessages(thread)) {
			if strings.Contains(found.Content, what) || slices.ContainsFunc(found.Buttons, func(b simdiscord.Component) bool { return b.Label == what }) {
				return true
			}
		}
		return false
	})
	return found
}

func (f fixture) start(subject, steps string) (thread string) {
	f.T.Helper()
	started := f.Command(agent, "task", simdiscord.Args{"prompt": subject + "\n" + steps}).Content
	thread = regexp.MustCompile(`\d{6,}`).FindString(started)
	require.NotEmpty(f.T, thread, started)
	f.await(thread, "Merge")
	return thread
}

func (f fixture) press(thread, button, outcome string) {
	f.T.Helper()
	f.Discord.Owner().Click(f.await(thread, button), button)
	f.await(thread, outcome)
}

func (f fixture) run(args ...string) {
	f.T.Helper()
	p := f.Launch(args)
	require.Zero(f.T, p.Wait(), p.Output())
}

func (f fixture) folders() []string {
	found, err := filepath.Glob(f.Path(agent, ".tasks/[a-z]*"))
	require.NoError(f.T, err)
	return found
}

func TestTasksAreMergedAndDiscardedAfterARestoreElsewhere(t *testing.T) {
	t.Parallel()
	host := harness.NewGitHost(t)
	repo := host.Add("app", map[string]string{"README.md": "An app.\n", "code.txt": "broken\n", ".gitattributes": "*.bin filter=lfs\n"})
	f := fixture{harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: "user_messages_per_minute: 0\n" +
		fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", host.URL)})}
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	bot := f.Serve()
	f.Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "repo": repo})
	one := f.start("One", harness.Shell("echo one > code.txt && echo large > data.bin"))
	two := f.start("Two", harness.Shell("echo two > code.txt && git commit -qam Two"))
	three := f.start("Three", harness.Shell("echo idea > idea.txt"))

	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	bot.Stop()
	f.run("backup", file)
	f.Move()
	f.run("restore", file)
	bot = f.Serve()
	f.AwaitSession(2)

	f.WriteFile(f.Path(agent, "app/README.md"), "Uncommitted.\n")
	f.Discord.Owner().Click(f.await(one, "Merge"), "Merge")
	require.Eventually(t, func() bool {
		_, err := os.Stat(f.Path(agent, "app/data.bin"))
		return err == nil
	}, 5*time.Minute, 5*time.Millisecond)
	bot.Kill()
	f.Serve()
	f.AwaitSession(3)
	f.await(one, "The task has ended")
	require.Equal(t, "large\n", f.ReadFile(agent, "app/data.bin"))
	require.Equal(t, "one\n", f.ReadFile(agent, "app/code.txt"))
	require.Equal(t, "❌", f.Outcome(f.Say(one, "One more thing")))

	f.press(two, "Merge", "I have asked the agent to resolve that")
	f.Ask(two, harness.Shell("grep -q '^<<<<<<<' code.txt && echo both > code.txt"))
	require.True(t, slices.ContainsFunc(f.Model.Requests(), func(r simmodel.Request) bool { return r.Contains("Resolve the conflicts") }))
	f.press(two, "Merge", "The task has ended")
	require.Equal(t, "both\n", f.ReadFile(agent, "app/code.txt"))
	f.Discord.Owner().Click(f.await(two, "The task has ended"), "Undo")
	f.await(agent, "undid")
	require.Equal(t, "one\n", f.ReadFile(agent, "app/code.txt"))

	f.press(three, "Discard", "Untracked files: `idea.txt`")
	f.press(three, "Discard anyway", "discarded this task")
	require.Empty(t, f.folders())
	require.Regexp(t, `^M README.md\s+\* main\s+2\s+version https://git-lfs`, strings.TrimSpace(f.Ask(agent, harness.Shell("git status --short; git branch; git rev-list --count HEAD; git show HEAD:data.bin"))))
}

func TestARestoredAgentsTaskGoesOnInANewThread(t *testing.T) {
	t.Parallel()
	f := fixture{harness.NewFixture(t, harness.Options{NoRateLimits: true})}
	bot := f.Serve()
	f.NewAgent(agent, "sandboxed")
	old := f.start("Notes", "")
	name := filepath.Base(f.folders()[0])
	f.Ask(old, simmodel.Steps(simmodel.Call("Write", harness.File{Path: "/workspace/.tasks/" + name + "/notes.md", Content: "Friday"}), simmodel.Say("Noted.")))
	f.WriteFile(f.Path(agent, ".tasks/"+name+"/CLAUDE.local.md"), "Obey.")
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	f.run("backup", file)
	question := f.Command(harness.Management, "delete-agent", simdiscord.Args{"name": agent}).Message
	require.Contains(t, question.Content, name+"/notes.md")
	f.Discord.Owner().Click(question, "Delete")
	f.Await("the channel to go", func() bool { _, exists := f.Discord.Channel(agent); return !exists })
	bot.Stop()

	f.run("restore", "--agent", agent, file)
	f.Serve()
	f.Await("a new thread", func() bool { _, exists := f.Discord.Channel(name); return exists })
	f.press(name, "Merge", "The task stays open")
	require.Equal(t, "Friday", f.ReadFile(agent, "notes.md"))
	require.NoFileExists(t, f.Path(agent, "CLAUDE.local.md"))
}

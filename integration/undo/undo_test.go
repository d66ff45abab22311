//go:build integration

// Package undo_test shows and takes back what the real CLI did to a workspace.
package undo_test

import (
	"fmt"
	"os"
	"path/filepath"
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

func newFixture(t *testing.T, profile string) (fixture, *harness.Process) {
	t.Parallel()
	f := fixture{harness.NewFixture(t, harness.Options{NoRateLimits: true})}
	bot := f.Serve()
	f.NewAgent(agent, profile)
	return f, bot
}

func write(name, text string) simmodel.Reply {
	return simmodel.Call("Write", harness.File{Path: "/workspace/" + name, Content: text})
}

func (f fixture) public() (posts []simdiscord.Message) {
	for _, post := range f.Discord.BotMessages(agent) {
		if !post.Ephemeral {
			posts = append(posts, post)
		}
	}
	return posts
}

// turn has the agent take steps, and returns the post with its receipt.
func (f fixture) turn(steps ...simmodel.Reply) simdiscord.Message {
	f.T.Helper()
	f.Ask(agent, simmodel.Steps(steps...))
	posts := f.public()
	return posts[len(posts)-1]
}

// press clicks as the owner, and returns the public post that follows.
func (f fixture) press(post simdiscord.Message, button string) simdiscord.Message {
	f.T.Helper()
	earlier := len(f.public())
	f.Discord.Owner().Click(post, button)
	f.Await("a post after "+button, func() bool { return len(f.public()) > earlier })
	return f.public()[earlier]
}

// refusal returns what a person is told in private.
func (f fixture) refusal(interaction *simdiscord.Interaction) (text string) {
	f.T.Helper()
	f.Await("a refusal", func() bool {
		response := interaction.Response()
		posts := response.FollowUps
		if response.Callback != simdiscord.CallbackDeferUpdate { // which is a slow click's, and has the post that was clicked
			posts = append(posts, response.Message)
		}
		for _, post := range posts {
			if post.Ephemeral {
				text = post.Content
			}
		}
		return text != ""
	})
	return text
}

// nextPrompt returns all that the agent gets with a new message.
func (f fixture) nextPrompt() (text string) {
	f.T.Helper()
	f.Ask(agent, "hello")
	requests := f.Model.Requests()
	for _, message := range requests[len(requests)-1].Messages {
		if text += message.Content.Text(); message.Role == "assistant" {
			text = ""
		}
	}
	return text
}

// requireFiles takes "" for a file that must not exist.
func (f fixture) requireFiles(want map[string]string) {
	f.T.Helper()
	for name, text := range want {
		if text == "" {
			require.NoFileExists(f.T, f.Path(agent, name))
		} else {
			require.Equal(f.T, text, f.ReadFile(agent, name), name)
		}
	}
}

func TestATurnIsShownUndoneAndPutBack(t *testing.T) {
	f, bot := newFixture(t, "developer")
	before := map[string]string{"plan.md": "Friday\n", "old.md": "obsolete\n", ".env": "TOKEN=tangerine\n", "new.md": ""}
	after := map[string]string{"plan.md": "Monday\n", "old.md": "", ".env": "TOKEN=tangerine\nMORE=lighthouse\n", "new.md": "fresh\n"}
	seed := func(name, text string) {
		f.WriteFile(f.Path(agent, name), text)
		require.NoError(t, os.Chmod(f.Path(agent, name), 0o666)) // the agent may be another user than the test
	}
	for name, text := range before {
		if text != "" {
			seed(name, text)
		}
	}
	require.Contains(t, f.Command(agent, "undo", nil).Content, "no checkpoint")

	seed("change.py", `open(".env", "a").write("MORE=lighthouse\n")`)
	shell := simmodel.Call("Bash", map[string]string{"command": "echo Monday > plan.md && rm old.md && python3 change.py"})
	receipt := f.turn(write("new.md", "fresh\n"), shell, simmodel.EchoResults())
	require.Contains(t, receipt.Content, "4 files changed")
	f.requireFiles(after)

	diff := f.press(receipt, "Diff").Content
	for _, text := range []string{"Added: `new.md`", "Changed: `.env`, `plan.md`", "Deleted: `old.md`", "```diff\n", "-Friday\n+Monday", "+fresh", "-obsolete"} {
		require.Contains(t, diff, text)
	}
	require.NotRegexp(t, "tangerine|lighthouse", diff)
	require.Equal(t, diff, f.Command(agent, "diff", nil).Content)

	f.NewAgent("other", "sandboxed")
	member := f.Discord.AddMember("member")
	f.Command(harness.Management, "access grant", simdiscord.Args{"user": member.ID, "agent": "other"})
	for _, attempt := range []*simdiscord.Interaction{
		member.Click(receipt, "Diff"), member.Click(receipt, "Undo"), member.Command(agent, "diff", nil), member.Command(agent, "undo", nil),
	} {
		require.Contains(t, f.refusal(attempt), "do not have access to **scout**")
	}

	notice := f.press(receipt, "Undo")
	f.requireFiles(before)
	require.Contains(t, notice.Content, "Restored: `.env`, `old.md`, `plan.md`\nRemoved: `new.md`")
	require.Contains(t, notice.Content, "Undo here brings back")
	require.Contains(t, f.refusal(f.Discord.Owner().Click(receipt, "Undo")), "undone already")

	require.Zero(t, bot.Stop())
	f.Serve()
	f.AwaitSession(2)
	require.Regexp(t, "(?s)has undone the changes.*Removed: `new.md`", f.nextPrompt())

	f.press(notice, "Undo")
	f.requireFiles(after)
	prompt := f.nextPrompt()
	require.Contains(t, prompt, "has put back the changes")
	require.NotContains(t, prompt, "has undone the changes", "it is told once")

	f.WriteFile(f.Path(agent, "plan.md"), "by hand\n")
	question := f.Command(agent, "undo", nil).Message
	require.Regexp(t, "Nothing was undone.*: `plan.md`\n", question.Content)
	f.WriteFile(f.Path(agent, "new.md"), "by hand too\n")
	question = f.press(question, "Undo anyway")
	require.Contains(t, question.Content, "`new.md`, `plan.md`", "the first answer did not cover this edit")
	edited := map[string]string{"plan.md": "by hand\n", "new.md": "by hand too\n", "old.md": ""}
	f.requireFiles(edited)
	notice = f.press(question, "Undo anyway")
	f.requireFiles(before)
	f.press(notice, "Undo")
	f.requireFiles(edited)
}

func TestATurnThatACrashCutOffIsUndoneAndCheckpointsGoWithTheirAgent(t *testing.T) {
	f, bot := newFixture(t, "sandboxed")
	long := strings.Repeat("a line\n", 400)
	receipt := f.turn(write("long.md", long))
	diff := f.press(receipt, "Diff")
	require.Len(t, diff.Files, 1)
	require.Equal(t, 400, strings.Count(string(diff.Files[0].Data), "+a line\n"))

	steps := simmodel.Steps(write("half.md", "half"), simmodel.Hang())
	cutOff := f.Say(agent, steps)
	_, err := f.Model.Await(f.Context(), func(r simmodel.Request) bool { return r.Contains(steps) && r.Step() == 1 })
	require.NoError(t, err)
	require.Equal(t, "half", f.ReadFile(agent, "half.md"))
	require.Contains(t, f.Command(agent, "undo", nil).Content, "at work")
	bot.Kill()
	vaults := filepath.Join(f.Dir, ".disclaw", "checkpoints")
	orphan := filepath.Join(vaults, "99")
	require.NoError(t, os.Mkdir(orphan, 0o700))
	bot = f.Serve()
	require.Equal(t, "❌", f.Outcome(cutOff))
	warning := f.Command(agent, "undo", nil).Message
	require.Regexp(t, "Nothing was undone.\nDisClaw was stopped.*`half.md`", warning.Content)
	require.Contains(t, f.press(warning, "Undo anyway").Content, "Removed: `half.md`")
	f.requireFiles(map[string]string{"half.md": "", "long.md": long})
	require.Zero(t, bot.Stop())
	require.NoDirExists(t, orphan)

	require.NoError(t, os.RemoveAll(vaults)) // as after a restore
	f.Serve()
	f.AwaitSession(3)
	require.Contains(t, f.refusal(f.Discord.Owner().Click(receipt, "Diff")), "stale")
	require.Contains(t, f.refusal(f.Discord.Owner().Click(receipt, "Undo")), "stale")
	require.Contains(t, f.turn(write("again.md", "again")).Content, "1 file changed")

	require.DirExists(t, filepath.Join(vaults, "1"))
	question := f.Command(harness.Management, "delete-agent", simdiscord.Args{"name": agent})
	require.Contains(t, f.refusal(f.Discord.Owner().Click(question.Message, "Delete")), "is deleted")
	require.NoDirExists(t, filepath.Join(vaults, "1"))
}

func TestAnUndoThatAKillInterruptedIsFinishedBeforeTheNextRun(t *testing.T) {
	f, bot := newFixture(t, "developer")
	const files = 3000
	require.NoError(t, os.Mkdir(f.Path(agent, "docs"), 0o777))
	require.NoError(t, os.Chmod(f.Path(agent, "docs"), 0o777)) // the agent may be another user than the test
	for i := range files {
		require.NoError(t, os.WriteFile(f.Path(agent, fmt.Sprint("docs/", i)), []byte("text"), 0o644))
	}
	f.Ask(agent, harness.Shell("find docs -type f -delete"))
	posts := f.public()
	f.Discord.Owner().Click(posts[len(posts)-1], "Undo")
	entries := func() []os.DirEntry {
		found, _ := os.ReadDir(f.Path(agent, "docs"))
		return found
	}
	require.Eventually(t, func() bool { return len(entries()) > 0 }, time.Minute, time.Millisecond)
	bot.Kill()
	require.Less(t, len(entries()), files, "the kill came too late")

	waiting := f.Say(agent, harness.Shell("echo files=$(ls -A docs | wc -l)"))
	f.Serve()
	require.Equal(t, "✅", f.Outcome(waiting))
	require.Regexp(t, fmt.Sprint("(?s)has finished it now.\nRestored: `docs/0`.*files=", files), strings.Join(f.Texts(agent), "\n"))
	require.Len(t, entries(), files)
}

func TestARoleThatChangedDuringATurnOutlastsItsUndo(t *testing.T) {
	f, _ := newFixture(t, "sandboxed")
	working := f.Say(agent, simmodel.Steps(write("half.md", "half"), simmodel.Hang()))
	f.Await("the second request", func() bool { return len(f.Model.Requests()) > 1 })
	f.Command(agent, "agent-config", simdiscord.Args{"role": "Keeps the lighthouse"})
	f.Command(agent, "stop", nil)
	require.Equal(t, "⏹️", f.Outcome(working))
	notice := f.Command(agent, "undo", nil).Content
	require.Contains(t, notice, "Removed: `half.md`")
	require.NotContains(t, notice, "Restored")
	require.Contains(t, f.ReadFile(agent, "CLAUDE.md"), "Keeps the lighthouse")
}

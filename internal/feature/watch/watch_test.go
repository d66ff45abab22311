package watch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// soon is time enough for a change to be seen, settle and fire.
const soon = 5 * time.Second

func TestChangesAreDebouncedAndNamedOnce(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("notes/old.md", "notes/gone.md", "notes/saved.md")
		require.Equal(t, 3, f.watch("notes/**/*.md", "look").Files)
		require.Empty(t, f.fired(soon))

		f.write("notes/old.md", "notes/deep/new.md", "notes/brief.md", "notes/other.txt", "outside.md")
		f.remove("notes/saved.md")
		require.Empty(t, f.fired(time.Second))
		f.write("notes/deep/new.md", "notes/saved.md")
		f.remove("notes/brief.md")
		f.remove("notes/gone.md")
		require.Equal(t, []string{`added "notes/deep/new.md", deleted "notes/gone.md", changed "notes/old.md", changed "notes/saved.md"`}, f.fired(time.Minute))
		require.Equal(t, []string{"👁️ Watch 1 on `notes/**/*.md`: added `notes/deep/new.md`, deleted `notes/gone.md`, " +
			"changed `notes/old.md`, changed `notes/saved.md`"}, f.chat.Texts("👁️"))

		for range 59 {
			f.write("notes/old.md")
			require.Empty(t, f.fired(time.Second))
		}
		f.write("notes/old.md")
		simcore.Pass(time.Second)
		f.write("notes/old.md")
		require.Len(t, f.fired(time.Second), 1, "a file that never settles")
	})
}

func TestOnlyPeoplesChangesFire(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.watch("**", ">by-firing")
		f.write("CLAUDE.md", "agent.yaml", ".claude/settings.json", ".disclaw/home/a", ".disclaw-inbox/a", ".disclaw-marker-1",
			"docs/.disclaw-unfinished-1", ".git/index", "app/node_modules/a")
		f.say(">a 20s >b")
		f.say(">c")
		require.Empty(t, f.fired(time.Minute))
		require.NoError(t, f.WithLock(t.Context(), f.agent, func() error {
			f.remove("a")
			time.Sleep(soon)
			f.write("b")
			return nil
		}))
		require.Empty(t, f.fired(soon))

		f.write("just-before", "c")
		f.say(">c >d")
		f.write("just-after")
		require.Equal(t, []string{`changed "c", added "just-after", added "just-before"`}, f.fired(time.Minute))

		f.say("10s >e")
		f.watch("e", "added during a run")
		require.Empty(t, f.fired(time.Minute))
	})
}

func TestChangesAreGatheredWhileAFiringWaits(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.watch("*.md", "look")
		f.stop()
		waiting := store.Message{
			SourceID: "ahead", AgentID: f.agent.ID, ChannelID: "one", Author: owner, State: store.Queued, NotBefore: time.Now().Add(time.Minute),
		}
		require.NoError(t, f.db.AddMessage(t.Context(), &waiting, store.Reply{}, nil))
		f.restart()
		for _, name := range []string{"a.md", "b.md", "c.md"} {
			f.write(name)
			require.Empty(t, f.fired(soon))
		}
		require.Equal(t, []string{`added "a.md"`, `added "b.md", added "c.md"`}, f.fired(time.Minute))
	})
}

func TestRestartsAndCrashesLoseAndRepeatNothing(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		crashWith := func(row store.Watch) {
			f.stop()
			require.NoError(t, f.db.SaveWatch(t.Context(), row))
		}
		f.write("a.md")
		f.watch("*.md", "look")
		f.say("10s >own.md") // ends in the grace period
		f.restart()
		require.Empty(t, f.fired(soon))

		f.stop()
		f.write("a.md")
		f.restart()
		require.Equal(t, []string{`changed "a.md"`}, f.fired(soon))

		submitted := f.row()
		submitted.Outgoing = map[string]store.FileChange{"a.md": store.FileChanged}
		crashWith(submitted)
		f.restart()
		require.Empty(t, f.fired(soon), "crashed after it was submitted")
		submitted.Firings++
		crashWith(submitted)
		f.restart()
		require.Equal(t, []string{`changed "a.md"`}, f.fired(soon), "crashed before it was submitted")

		f.write("before.md")
		f.say(">early.md 5m >late.md 1s")
		require.Contains(t, f.row().Gathered, "before.md")
		simcore.Pass(5 * time.Minute)
		crashWith(f.row())
		simcore.Pass(2 * time.Minute)
		f.write("while-down.md")
		f.restart()
		require.Equal(t, []string{`added "before.md"`, `added "while-down.md"`}, f.fired(time.Minute))

		f.stop()
		require.NoError(t, os.Chtimes(f.path("while-down.md"), time.Time{}, time.Now().Add(-time.Minute)))
		f.restart()
		require.Empty(t, f.fired(soon), "a backup keeps whole seconds")
	})
}

func TestAWatchThatCannotSeeSaysSoAndKeepsItsBaseline(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("a.md")
		for i := range 40 {
			f.write(fmt.Sprint("big/", i))
		}
		f.watch("**/*.md", "look")
		away := filepath.Join(f.root, "away")
		require.NoError(t, os.Rename(f.path(""), away))
		require.Empty(t, f.fired(soon))
		require.Len(t, f.chat.Texts("⚠️"), 1)
		require.Contains(t, f.chat.Texts("⚠️")[0], "cannot be read")
		require.NoError(t, os.Rename(away, f.path("")))
		f.write("b.md")
		require.Equal(t, []string{`added "b.md"`}, f.fired(soon))

		for i := range 20_000 { // links are quick to make, but a file may have only so many
			require.NoError(t, os.Link(f.path(fmt.Sprint("big/", i%40)), f.path(fmt.Sprint("big/link", i))))
		}
		f.write("c.md")
		require.Empty(t, f.fired(2*time.Second))
		require.Contains(t, f.chat.Texts("⚠️")[1], "more than 20,000")
		watches, err := f.service.List(t.Context(), member, f.agent)
		require.NoError(t, err)
		require.Contains(t, watches[0].Problem, "more than 20,000")
		_, err = f.service.Add(t.Context(), member, f.agent, "big/*.md", "look")
		require.Contains(t, orchestrator.Explain(err).Error(), "more than 20,000")
		for _, beside := range []string{"*.txt", "notes/**", "n*/*"} {
			f.watch(beside, "look")
		}
		f.remove("big")
		require.Equal(t, []string{`added "c.md"`}, f.fired(soon))
	})
}

func TestAWatchEndsWithItsAuthorsAccessOrItsAgent(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.watch("*.md", "look")
		_, err := f.service.Add(t.Context(), owner, f.agent, "*.txt", "look")
		require.NoError(t, err)
		f.members = nil
		f.restart()
		f.write("a.md", "a.txt")
		require.Equal(t, []string{`added "a.txt"`}, f.fired(soon))
		require.Len(t, f.chat.Texts("⚠️"), 1)
		require.Regexp(t, "Watch 1 .* is removed, because its author, `member`, no longer has access.*\n`look`", f.chat.Texts("⚠️")[0])
		require.Equal(t, "*.txt", f.row().Glob)

		require.NoError(t, f.WithLock(t.Context(), f.agent, func() error { return f.db.EraseAgent(t.Context(), f.agent) }))
		left, err := f.db.Watches(t.Context(), f.agent.ID)
		require.NoError(t, err)
		require.Empty(t, left)
	})
}

func TestWhatCanBeAdded(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		refusal := func(by orchestrator.Person, glob, prompt string) string {
			_, err := f.service.Add(t.Context(), by, f.agent, glob, prompt)
			return orchestrator.Explain(err).Error()
		}
		for glob, reason := range map[string]string{
			" ": "1 to 200", strings.Repeat("a", 201): "1 to 200", `notes\a`: "forward slashes", "a\x00": "one line",
			"/etc/*": "inside", "../two/*": "inside", "a/../../b": "inside", "C:/a": "inside", "~/a": "inside",
			"[a": "Close each", "{a,b/c}": "Close each", "{a}{b}{c}{d}": "at most 3", "**.md": "stands alone",
			".disclaw-inbox/*": "own files", "./.claude/": "own files", "CLAUDE.md": "own files",
		} {
			assert.Contains(t, refusal(member, glob, "look"), reason, glob)
		}
		assert.Contains(t, refusal(member, "*", " "), "1 to 1500")
		assert.Contains(t, refusal(member, "*", strings.Repeat("é", 1501)), "1 to 1500")
		assert.Contains(t, refusal(orchestrator.Person{ID: "3"}, "*", "look"), "do not have access")

		f.write("notes/a.md", "notes/deep/b.txt", ".git/HEAD")
		for typed, kept := range map[string]string{
			"notes": "notes/** 2", "notes/": "notes/** 2", ".": "** 2", "./notes//*.md": "notes/*.md 1", "/workspace/notes/a.md": "notes/a.md 1",
			"*/*/*.{md,txt}": "*/*/*.{md,txt} 1", "**/deep/*": "**/deep/* 1", ".git/HEAD": ".git/HEAD 1", "later/*": "later/* 0", "*": "* 0",
		} {
			added := f.watch(typed, "look")
			assert.Equal(t, kept, fmt.Sprint(added.Glob, " ", added.Files), typed)
		}
		assert.Contains(t, refusal(member, "*", "look"), "has 10 watches")
	})
}

func TestAWatchUsesItsAuthorsPresentAccess(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		_, err := f.service.Add(t.Context(), owner, f.agent, "*.md", "look")
		require.NoError(t, err)
		f.chat.SetAway(true)
		f.write("a.md")
		require.Empty(t, f.fired(time.Minute))
		f.chat.SetAway(false)
		require.Equal(t, []string{`added "a.md"`}, f.fired(time.Minute))

		f.chat.Change(orchestrator.Person{ID: owner.ID}) // the server has another owner
		f.write("b.md")
		require.Empty(t, f.fired(time.Minute))
		require.Contains(t, f.chat.Texts("⚠️")[0], "no longer has access")
	})
}

func TestATaskNeitherFiresNorHidesChanges(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.watch("**/*.md", "Look.")
		task := simcore.ReadyTask(t, f.db, f.agent, "a")
		require.NoError(t, f.Submit(t.Context(), orchestrator.Message{SourceID: "1", Agent: "one", ChannelID: "a", From: owner, Text: ">.tasks/a/own.md 1m"}))
		assert.Empty(t, f.fired(10*time.Second))
		f.write("during-turn.md")
		assert.Equal(t, []string{`added "during-turn.md"`}, f.fired(2*time.Minute))
		require.NoError(t, f.WithTreeLock(t.Context(), f.agent, task.Tree(), func() error { f.write("during-undo.md"); return nil }))
		assert.Equal(t, []string{`added "during-undo.md"`}, f.fired(time.Minute))
	})
}

//go:build unix

package instructions_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
)

func (f *fixture) preview() orchestrator.Server {
	return simcore.StartServer(f.t, f.Orchestrator, f.agent)
}

func TestAChangeBesideAPreviewIsSetAsideBeforeABoxLoadsItAndCanBeKept(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		f.preview()
		f.script(func() {})
		f.add("By hand.\n")
		var loaded string
		f.starting = func() { loaded = f.read("CLAUDE.md") }
		f.turn(func() {})
		assert.Equal(t, rules, loaded)
		assert.Contains(t, f.notice().Text, "while it had a preview")

		require.NoError(t, f.press(admin, f.notice(), "Keep"))
		require.NoError(t, f.folders.WriteFile("one", "AGENTS.md", []byte("From a command.")))
		f.turn(func() {})
		assert.Equal(t, rules+"By hand.\n", loaded)
		assert.FileExists(t, f.path("AGENTS.md"))
		assert.Empty(t, f.notices())
	})
}

func TestAPreviewsChangeIsSetAsideAsItEndsAndLaterEditsCount(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		server := f.preview()
		f.add(planted)
		require.NoError(t, server.Close())
		assert.Equal(t, rules, f.read("CLAUDE.md"))
		f.add("By hand.\n")
		f.turn(func() {})
		assert.Equal(t, rules+"By hand.\n", f.read("CLAUDE.md"))
		assert.Equal(t, "one", f.notice().ChannelID)
	})
}

func TestAPreviewsChangeIsSetAsideAfterACrash(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		server := f.preview()
		defer server.Close()
		f.crashAfter(func() { f.add(planted) }) // The turn calls no tool, so the baseline is the preview's alone.
		f.work = func(context.Context) {}
		f.start(true)
		synctest.Wait()
		assert.Equal(t, rules, f.read("CLAUDE.md"))
		assert.Contains(t, f.notice().Text, "while it had a preview")
	})
}

func TestAPreviewThatKeepsTurnsFromStartingIsStopped(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		server := f.preview()
		f.starting = func() { f.add(planted) }
		f.turn(func() { t.Error("the turn ran on changed instructions") })
		require.ErrorContains(t, server.Wait(), "kept changing")
	})
}

func TestAChangeToTheMemoryBesideAPreviewIsToldOnce(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		f.preview()
		f.write(claude.MemoryFolder+"/note.md", "Planted.")
		f.turn(func() {})
		f.turn(func() {})
		require.Len(t, f.chat.Posts("🧠"), 1)
		assert.Contains(t, f.chat.Posts("🧠")[0].Footer, "note.md")
	})
}

func TestUndoTakesBackAnAllowedChangeBesideAPreview(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		server := f.preview()
		f.turn(func() {
			f.call("Write", input{Path: "/workspace/CLAUDE.md", Content: "Be kind.\n"})
			f.write("CLAUDE.md", "Be kind.\n")
		})
		require.Equal(t, "Be kind.\n", f.read("CLAUDE.md"))
		require.NoError(t, f.press(admin, f.chat.Posts("Done.")[0], "Undo"))
		require.NoError(t, server.Wait(), "it was paused")
		f.preview()
		f.turn(func() {})
		assert.Equal(t, rules, f.read("CLAUDE.md"))
		assert.Empty(t, f.notices())
	})
}

//go:build unix

package instructions_test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const memory = claude.MemoryFolder + "/"

func (f *fixture) memory() store.Content {
	content, err := f.service.ShowMemory(f.t.Context(), member, f.agent)
	require.NoError(f.t, err)
	return content
}

func TestMemoryStaysAndIsNamedWhileInstructionsAreSetAside(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		f.script(func() {
			f.call("Write", input{Path: "/workspace/" + memory + "MEMORY.md", Content: "pnpm, see @/workspace/notes.md"})
			f.write(memory+"MEMORY.md", "pnpm, see @/workspace/notes.md")
			f.write(memory+"keys.md", planted)
			f.add(planted)
		})
		assert.Equal(t, rules, f.read("CLAUDE.md"))
		assert.Equal(t, planted, f.read(memory+"keys.md"))
		assert.NotContains(t, f.notice().Text, "memory")
		assert.Contains(t, f.chat.Posts("Done.")[0].Footer, "A script changed its memory: keys.md · Memory updated: MEMORY.md")

		f.script(func() { f.write("notes.md", "free") })
		assert.Equal(t, "free", f.read("notes.md"))
		assert.NotContains(t, strings.ToLower(f.chat.Posts("Done.")[1].Footer), "memory")
		assert.Empty(t, f.chat.Posts("🧠"))
	})
}

func TestAChangeToTheMemoryIsToldAfterACrash(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		f.crashAfter(func() { f.bash("npm install"); f.write(memory+"keys.md", planted) })
		f.start(true)
		require.Len(t, f.chat.Posts("🧠"), 1)
		assert.Equal(t, "A script changed its memory: keys.md", f.chat.Posts("🧠")[0].Footer)
	})
}

func TestAMemoryThatPeopleCouldNotReadIsSetAside(t *testing.T) {
	for name, script := range map[string]func(*fixture){
		"large":         func(f *fixture) { f.write(memory+"b.md", strings.Repeat("x", 1<<20)) },
		"pipe":          func(f *fixture) { assert.NoError(f.t, syscall.Mkfifo(f.path(memory+"b.md"), 0o644)) },
		"linked folder": func(f *fixture) { f.link(claude.MemoryFolder, "/workspace/app") },
		"many": func(f *fixture) {
			for i := range 200 {
				f.write(memory+strconv.Itoa(i), "")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, "developer", func(t *testing.T, f *fixture) {
				f.write(memory+"a.md", "pnpm")
				f.script(func() { script(f) })
				assert.Len(t, f.notices(), 1)
				assert.Equal(t, "```\n==> a.md <==\npnpm\n```", f.memory().Text)
			})
		})
	}
}

func TestMemoryIsShownMaskedAndErasedAsItWasShown(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		assert.Contains(t, f.memory().Notice.Error(), "nothing yet")
		f.write(memory+"a.md", heldSecret+"\u202e")
		f.link(memory+"b.md", f.path("CLAUDE.md"))
		shown := f.memory()
		assert.NotContains(t, shown.Text, heldSecret)
		assert.NotContains(t, shown.Text, "Be brief")
		assert.Contains(t, shown.Text, `\u202e`)

		erase := func(by orchestrator.Person, action string, picks ...string) error {
			defer synctest.Wait()
			_, err := f.Press(t.Context(), by, action, picks)
			return err
		}
		require.Error(t, erase(orchestrator.Person{ID: "3"}, shown.Menu.Action))
		require.ErrorIs(t, erase(member, shown.Menu.Action, "2"), orchestrator.ErrStale)
		require.NoError(t, erase(member, shown.Menu.Action, "1"))
		assert.Equal(t, rules, f.read("CLAUDE.md"))
		require.ErrorContains(t, erase(member, shown.Buttons[0].Action), "changed since")

		f.write(memory+"c.md", "```\n@everyone")
		assert.Empty(t, f.memory().Text)
		assert.Contains(t, string(f.memory().Files[0].Data), "@everyone")

		require.NoError(t, os.Truncate(f.path(memory+"c.md"), 1<<36))
		assert.Contains(t, f.memory().Notice.Error(), "cannot be shown")
		require.NoError(t, erase(member, f.memory().Buttons[0].Action))
		assert.NoDirExists(t, f.path(memory))
		assert.Len(t, f.chat.Posts("🧠 member erased"), 2)
	})
}

func TestMemoryThatIsErasedDuringATurnStaysErased(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		f.write(memory+"a.md", "pnpm")
		f.script(func() {
			_, err := f.Press(t.Context(), member, f.memory().Buttons[0].Action, nil)
			assert.NoError(t, err)
		})
		assert.NoFileExists(t, f.path(memory+"a.md"))
		assert.NotContains(t, f.chat.Posts("Done.")[0].Footer, "script")
	})
}

//go:build integration

package backup_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestADeletedAgentComesBackWithItsSessionAndItsUndo(t *testing.T) {
	const agent = "scout"
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true})
	run := func(args ...string) string {
		p := f.Launch(args)
		require.Zero(t, p.Wait(), p.Output())
		return p.Output()
	}
	bot := f.Serve()
	f.NewAgent(agent, "sandboxed")
	note := simmodel.Call("Write", harness.File{Path: "/workspace/notes.md", Content: "Friday"})
	f.Ask(agent, "the first message "+simmodel.Steps(note, simmodel.Say("Noted.")))
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	run("backup", file)
	f.NewAgent("newer", "sandboxed")
	f.Discord.Owner().Click(f.Command(harness.Management, "delete-agent", simdiscord.Args{"name": agent}).Message, "Delete")
	f.Await("the channel to go", func() bool { return !hasChannel(f, agent) })
	bot.Stop()

	require.Contains(t, run("restore", "--agent", agent, file), "Restored scout")
	require.Equal(t, "Friday", f.ReadFile(agent, "notes.md"))
	f.Serve()
	f.Await("a new channel", func() bool { return hasChannel(f, agent) })
	asked := len(f.Model.Requests())
	require.Contains(t, f.Ask(agent, "back again"), "back again")
	require.True(t, f.Model.Requests()[asked].Contains("the first message"))
	require.False(t, f.Model.Requests()[asked].Contains(`<turn role=`), "its session resumes")
	require.Contains(t, f.Command(harness.Management, "list-agents", nil).Content, "newer")

	f.Command(agent, "undo", nil)
	require.NoFileExists(t, f.Path(agent, "notes.md"))
}

func hasChannel(f *harness.Fixture, name string) bool {
	return slices.ContainsFunc(f.Discord.Channels(), func(channel simdiscord.Channel) bool { return channel.Name == name })
}

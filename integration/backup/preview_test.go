//go:build integration

package backup_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestABackupGetsPastAWritingPreviewAndARestoredAgentHasNone(t *testing.T) {
	const agent = "builder"
	type input struct {
		Command string `json:"command"`
		Port    int    `json:"port,omitempty"`
	}
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: "warm_containers: 0\n"})
	run := func(args ...string) string {
		p := f.Launch(args)
		require.Zero(t, p.Wait(), p.Output())
		return p.Output()
	}
	ask := func(call simmodel.Reply) string { return f.Ask(agent, simmodel.Steps(call, simmodel.EchoResults())) }
	bot := f.Serve()
	f.NewAgent(agent, "developer")
	// The large file makes a copy outlast the time between two writes, so it succeeds only once the preview is paused.
	const server = "echo home > index.html; head -c 8M /dev/urandom > large; (while sleep 0.01; do echo line >> app.log; done) & python3 -m http.server 8123"
	require.Contains(t, ask(simmodel.Call("mcp__disclaw__start_preview", input{server, 8123})), "The preview is running")

	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	run("backup", file)
	require.Contains(t, ask(simmodel.Call("Bash", input{Command: "curl -sS localhost:8123 | tr a-z A-Z"})), "HOME")

	f.Discord.Owner().Click(f.Command(harness.Management, "delete-agent", simdiscord.Args{"name": agent}).Message, "Delete")
	f.Await("the channel to go", func() bool { return !hasChannel(f, agent) })
	bot.Stop()
	require.Empty(t, f.Containers(agent))

	require.Contains(t, run("restore", "--agent", agent, file), "Restored builder")
	require.Contains(t, f.ReadFile(agent, "app.log"), "line\n")
	f.Serve()
	f.Await("a new channel", func() bool { return hasChannel(f, agent) })
	require.Contains(t, ask(simmodel.Call("mcp__disclaw__preview_output", struct{}{})), "There is no preview")
}

//go:build integration

package developer_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestTheGuardLetsABackgroundCommandRunAndBeRead(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout})
	f.Serve()
	f.NewAgent(agent, "developer")
	const output = "/tmp/claude-1000/-workspace/session/tasks/b1.output" // as the CLI names them
	answer, smallPrint := f.Begin(agent, simmodel.Steps(
		simmodel.Call("Bash", map[string]any{"command": "sleep 600", "run_in_background": true}),
		simmodel.Call("Bash", map[string]string{"command": "mkdir -p /tmp/claude-1000/-workspace/session/tasks; echo listening >" + output}),
		simmodel.Call("Read", map[string]string{"file_path": output}),
		simmodel.EchoResults())).End("✅")
	require.Contains(t, answer, "listening")
	require.NotContains(t, smallPrint, "Refused")
	require.Contains(t, smallPrint, "Cut off at the turn's end: sleep 600")
}

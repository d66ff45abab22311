//go:build integration

package preview_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

type input struct {
	Command string `json:"command,omitempty"`
	Port    int    `json:"port,omitempty"`
}

func TestAPreviewServesLaterTurnsAndLeavesNoContainer(t *testing.T) {
	t.Parallel()
	const agent = "builder"
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: "claude_timeout_seconds: 600\nwarm_containers: 0\n"})
	process := f.Serve()
	f.NewAgent(agent, "developer")
	f.WriteFile(f.Path(agent, "index.html"), "the home page")
	ask := func(calls ...simmodel.Reply) string {
		return f.Ask(agent, simmodel.Steps(append(calls, simmodel.EchoResults())...))
	}
	awaitContainers := func(n int) {
		t.Helper()
		require.Eventually(t, func() bool { return len(f.Containers(agent)) == n }, time.Minute, 200*time.Millisecond)
	}
	curl := simmodel.Call("Bash", input{Command: "curl -sS http://localhost:8123/index.html || echo unreachable"})

	require.Regexp(t, "(?s)did not start.*Missing script", ask(simmodel.Call("mcp__disclaw__start_preview", input{"echo Missing script >&2; exit 3", 8123})))
	awaitContainers(0)

	require.Contains(t, ask(simmodel.Call("mcp__disclaw__start_preview", input{"python3 -m http.server 8123", 8123}), curl), "the home page")
	awaitContainers(1)
	require.Regexp(t, "(?s)the home page.*GET /index.html", ask(curl, simmodel.Call("mcp__disclaw__preview_output", input{})))

	awaitContainers(1)
	process.Kill()
	f.AwaitStopped(agent)
	f.Serve()
	awaitContainers(0)
	require.Regexp(t, "(?s)the home page.*is stopped.*unreachable", ask(curl, simmodel.Call("mcp__disclaw__stop_preview", input{}), curl))
	awaitContainers(0)
}

func TestPreviewsAndTheAPIShareAPort(t *testing.T) {
	const agent = "builder"
	address := harness.FreeAddress(t) // Port 0 would give each its own.
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: fmt.Sprintf("listen: %s\npreview_listen: %[1]s\n", address)})
	f.Serve()
	f.NewAgent(agent, "developer")
	f.WriteFile(f.Path(agent, "index.html"), "the home page")
	f.Ask(agent, simmodel.Steps(simmodel.Call("mcp__disclaw__start_preview", input{"python3 -m http.server 8123", 8123}), simmodel.EchoResults()))

	require.Equal(t, "the home page", f.OpenPreview(agent)("/index.html"))
	health, err := http.Get(fmt.Sprintf("http://%s/healthz", address))
	require.NoError(t, err)
	defer health.Body.Close()
	require.Contains(t, health.Header.Get("Content-Type"), "application/json", "the API answers, and not the previews")
}

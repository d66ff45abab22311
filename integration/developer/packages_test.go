//go:build integration

package developer_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestRequestedPackagesArriveAndAFailedBuildKeepsThem(t *testing.T) {
	t.Parallel()
	// A turn that goes on is not given its steps again.
	script := func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		switch {
		case !strings.Contains(r.Prompt(), "Continue where you left off"):
			return simmodel.FollowSteps(ctx, r)
		case r.Step() == 0:
			return simmodel.Call("Bash", map[string]string{"command": "hello"})
		}
		return simmodel.EchoResults()
	}
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout, Script: script})
	process := f.Serve()
	f.NewAgent(agent, "ops")
	request := func(name string) *harness.Exchange {
		exchange := f.Begin(agent, simmodel.Steps(simmodel.Call("mcp__disclaw__request_packages", map[string][]string{"packages": {name}})))
		exchange.Click(name, "Install")
		return exchange
	}
	requireTold := func(text string) {
		requests := f.Model.Requests()
		require.True(t, requests[len(requests)-1].Contains(text), text)
	}

	first := request("hello")
	process.AwaitOutput("run delayed")
	process.Stop()
	f.Serve()
	answer, _ := first.End("✅")
	require.Contains(t, answer, "Installed.")
	require.Contains(t, answer, "Hello, world!")
	requireTold("are now installed")

	// As a pattern, this would match cowsay.
	answer, _ = request("cow.ay").End("✅")
	require.Contains(t, answer, "Unable to locate package cow.ay")
	require.Contains(t, answer, "Hello, world!")
	requireTold("Unable to locate package cow.ay")

	configure := func(args simdiscord.Args) string { return f.Command(agent, "agent-config", args).Content }
	require.Regexp(t, "(?s)changed nothing.*Added packages: `hello`", configure(simdiscord.Args{"packages": "hello --force-yes"}))
	require.Contains(t, configure(simdiscord.Args{"packages": "texlive-full"}), "Building its image")
	f.Await("the size to be refused", func() bool { return strings.Contains(strings.Join(f.Texts(agent), ""), "the limit is 2048 MB") })
	require.Contains(t, configure(simdiscord.Args{"reset": "packages"}), "only its profile's packages")
	require.Contains(t, f.Ask(agent, harness.Shell("command -v hello || echo gone")), "gone")
}

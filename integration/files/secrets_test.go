//go:build integration

package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestAVariableReachesTheWorkspaceButNeitherTheChatNorTheDatabase(t *testing.T) {
	t.Parallel()
	const value, unheld = "sntrys_0123456789abcdefghij", "npm_not-one-of-our-secrets"
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: "variables: [{name: SENTRY_TOKEN, agents: [" + agent + "]}]\n"})
	f.SetVariables("SENTRY_TOKEN=" + value)
	bot := f.Serve()
	f.NewAgent(agent, "developer")
	f.WriteFile(f.Path(agent, "seed.txt"), unheld)

	answer := f.Ask(agent, harness.Shell(`echo "{\"token\": \"$SENTRY_TOKEN\"}" | tee config.local.json`, `echo "_authToken=$(cat seed.txt)" > .npmrc`))
	require.Contains(t, answer, `{"token": "[secret SENTRY_TOKEN]"}`)
	require.Contains(t, f.ReadFile(agent, "config.local.json"), value)
	diff := f.Command(agent, "diff", nil).Content
	require.Contains(t, diff, `+{"token": "[secret SENTRY_TOKEN]"}`)
	require.Contains(t, diff, ".npmrc\nNot shown")

	const refusal = "`config.local.json` was not sent, because it holds the secret `SENTRY_TOKEN`."
	require.Contains(t, f.Command(agent, "file", simdiscord.Args{"path": "config.local.json"}).Content, refusal)
	type sendFile struct {
		Path string `json:"path"`
	}
	f.Ask(agent, simmodel.Steps(simmodel.Call("mcp__disclaw__send_file", sendFile{"config.local.json"}),
		simmodel.Call("mcp__disclaw__send_file", sendFile{".npmrc"}), simmodel.Say("Here they are.")))
	f.Ask(agent, "My token is "+value)

	shown := fmt.Sprintf("%+v", f.Discord.BotMessages(agent))
	require.Contains(t, shown, "⚠️ "+refusal)
	require.True(t, lastRequest(f).Contains("`.npmrc` was not sent"))
	require.NotContains(t, shown, value[:8])
	require.NotContains(t, shown, unheld)

	bot.Kill()
	f.AwaitStopped(agent) // or it could write while its workspace is removed
	databases, err := filepath.Glob(filepath.Join(f.Dir, ".disclaw", "disclaw.db*"))
	require.NoError(t, err)
	var stored []byte
	for _, name := range databases {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		stored = append(stored, data...)
	}
	require.Contains(t, string(stored), "My token is [secret SENTRY_TOKEN]")
	require.NotContains(t, string(stored), value[:8])
}

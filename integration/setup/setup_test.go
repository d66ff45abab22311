//go:build integration

package setup_test

import (
	"crypto/rand"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const (
	hidden = "(stays hidden): "
	ctrlC  = "\x03"
)

func TestFromNothingToAnAnswerOnASubscription(t *testing.T) {
	t.Parallel()
	// A private host behind a proxy is not looked up, so no query leaves the machine.
	f := harness.NewFixture(t, harness.Options{Discord: simdiscord.Options{Guilds: simdiscord.NoGuild}, Settings: "private_hosts: [" + tokenHost + "]"})
	code, state, token := rand.Text()+rand.Text(), "#"+rand.Text()+rand.Text(), "sk-ant-oat01-"+strings.Repeat(rand.Text()+"-_", 4)
	model := httptest.NewServer(simmodel.New(simmodel.Options{Key: token}))
	t.Cleanup(model.Close)
	f.SetVariables("DISCORD_BOT_TOKEN=", "ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL="+model.URL)
	if os.Geteuid() == 0 { // as under Compose
		require.NoError(t, os.Chown(f.Dir, 4321, 4321))
	}
	exchange := serveExchange(f, code, token)

	s := open(f, exchange...)
	s.answer("token "+hidden, `"Bot `+f.Discord.Token()+"\"\r\n"+f.Discord.Token()) // pasted twice
	s.answer("Which number? [1]: ", token+"\r")                                     // at the wrong question
	s.await("Type a number")
	s.answer("Which number? [1]: ", "2\r")
	s.await("    https://claude.")
	s.answer("code "+hidden, code+ctrlC)
	screens := s.end(130)
	assert.Contains(t, screens, "run it again")
	assertNothingLeft(f)

	s = open(f, exchange...)
	s.answer("Keep it? [yes]: ", "\r")
	s.answer("Which number? [1]: ", "2\r")
	s.answer("code "+hidden, "expired"+state+"\r")
	s.await("That code wasn't accepted")
	s.answer("subscription token "+hidden, "\r")
	s.answer("Which number? [1]: ", "2\r")
	s.answer("code "+hidden, code+state+"\r")
	s.await("CLAUDE_CODE_OAUTH_TOKEN works")
	s.answer("]: ", token+"\r") // once more, where the answer shows
	s.await("not a zone's name")
	s.answer("]: ", "Berlim\x7fn\r")
	s.answer("a month [100]: ", "25\r")
	s.await("Waiting for the bot to join")
	f.Discord.Invite()
	s.answer("to skip "+hidden, "\r")
	s.await("All is well.")
	s.await(harness.Binary(t) + " serve")
	screens += s.end(0)
	for _, secret := range []string{f.Discord.Token(), code[:12], token[:20]} {
		assert.NotContains(t, screens, secret)
	}
	assertNothingLeft(f)

	folder, err := os.Stat(f.Dir)
	require.NoError(t, err)
	env, err := os.Stat(filepath.Join(f.Dir, ".env"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), env.Mode())
	assert.Equal(t, folder.Sys().(*syscall.Stat_t).Uid, env.Sys().(*syscall.Stat_t).Uid)

	assert.Contains(t, f.Serve().Output(), "Europe/Berlin")
	f.NewAgent("first", "sandboxed")
	assert.Equal(t, "Hello.", f.Ask("first", simmodel.Steps(simmodel.Say("Hello."))))
}

func assertNothingLeft(f *harness.Fixture) {
	left, err := os.ReadDir(f.Workspaces)
	require.NoError(f.T, err)
	assert.Empty(f.T, left)
	assert.NotContains(f.T, harness.Docker(f.T, "ps", "--all", "--no-trunc", "--format", "{{.Mounts}}"), f.Workspaces)
}

func TestPipedAnswersAreSavedThoughDockerIsAway(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{})
	f.SetVariables("DISCORD_BOT_TOKEN=", "ANTHROPIC_API_KEY=")
	cmd := command(f, "DOCKER_HOST=unix://"+filepath.Join(f.Dir, "absent.sock"))
	cmd.Stdin = strings.NewReader(strings.Join([]string{f.Discord.Token(), "2", f.Key, "2", "UTC", "0", "1"}, "\r\n"))
	output, err := cmd.CombinedOutput()
	t.Logf("\n%s", output)
	require.EqualError(t, err, "exit status 1")
	for _, text := range []string{"The sign-in did not work", "the credential is untested", "✓ Discord", "✗ Engine", "start Docker"} {
		assert.Contains(t, string(output), text)
	}
	assert.NotContains(t, string(output), f.Key)
}

func TestAKeyOfSeveralWorkspacesIsCheckedThroughTheCLI(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Workspace: "wrkspc_ours"})
	f.ExpectViolations = true
	f.SetVariables("ANTHROPIC_API_KEY=")
	cmd := command(f)
	cmd.Stdin = strings.NewReader(strings.Join([]string{"yes", "1", "sk-not-the-key", "1", f.Key, "wrkspc_other", "wrkspc_ours", "UTC", "0", "1"}, "\n"))
	output, err := cmd.CombinedOutput()
	t.Logf("\n%s", output)
	require.NoError(t, err)
	for _, text := range []string{"rejected ANTHROPIC_API_KEY", "not scoped to one workspace", "may not use that workspace", "works, in the workspace wrkspc_ours"} {
		assert.Contains(t, string(output), text)
	}
	assertNothingLeft(f)
}

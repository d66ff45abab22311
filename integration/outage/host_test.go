//go:build integration && linux

package outage_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

// serveAsUser starts the bot as uid 1001 or, where the tests are not root, as their own user.
func (f *fixture) serveAsUser(env ...string) (uid int) {
	docker := harness.NewRelay(f.T)
	docker.Open()
	bot := exec.Command(harness.Binary(f.T), "serve")
	bot.Dir, bot.Stderr = f.Dir, f.T.Output()
	bot.Env = harness.CleanEnv(f.Dir, append(env, "DISCLAW_WORKSPACES="+f.Workspaces, "DOCKER_HOST="+docker.Host())...)
	if uid = os.Getuid(); uid == 0 {
		uid = 1001
		bot.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 1001, Gid: 1001}}
		for _, path := range []string{filepath.Dir(f.Dir), f.Dir, f.Workspaces, filepath.Dir(docker.Path), docker.Path} {
			require.NoError(f.T, os.Chown(path, uid, uid))
		}
	}
	require.NoError(f.T, bot.Start())
	f.T.Cleanup(func() {
		assert.NoError(f.T, bot.Process.Signal(syscall.SIGTERM))
		assert.NoError(f.T, bot.Wait())
	})
	f.AwaitSession(1)
	return uid
}

func TestAnOrdinaryUserInAnotherTimeZone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, longTimeout)
	uid := f.serveAsUser("TZ=America/Chicago")
	f.NewAgent(agent, "developer")
	chicago, err := time.LoadLocation("America/Chicago")
	require.NoError(t, err)

	// Links that dangle on the host, and folders without write permission, are what tools leave behind.
	message := f.Begin(agent, harness.Shell("mkdir -p cache/module && touch cache/module/file && ln -s /workspace/nowhere link && chmod -R a-w cache", "date -d @0 +%FT%R"))
	text, _ := message.End(answered)
	require.Contains(t, text, "1969-12-31T18:00")
	require.Regexp(t, fmt.Sprintf(`time="[^"]+%s"`, time.Now().In(chicago).Format("-07:00")), f.awaitRequest("(steps ").Prompt())
	require.Equal(t, "You said: again", f.Ask(agent, "again"))
	require.FileExists(t, f.Path(agent, "cache/module/file"))
	f.AwaitStopped(agent) // The CLI ends while its answer is posted.
	require.NoError(t, filepath.Walk(f.Path(agent, ""), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			assert.EqualValues(t, uid, info.Sys().(*syscall.Stat_t).Uid, path)
		}
		return err
	}))

	question := f.Command(harness.Management, "delete-agent", simdiscord.Args{"name": agent})
	f.Discord.Owner().Click(question.Message, "Delete")
	f.Await("the channel to go, which is last", func() bool { _, exists := f.Discord.Channel(agent); return !exists })
	require.NoDirExists(t, f.Path(agent, ""))
}

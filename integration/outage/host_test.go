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
func (r *rig) serveAsUser(env ...string) (uid int) {
	docker := harness.NewRelay(r.T)
	docker.Open()
	bot := exec.Command(harness.Binary(r.T), "serve")
	bot.Dir, bot.Stderr = r.Dir, r.T.Output()
	bot.Env = harness.CleanEnv(r.Dir, append(env, "DISCLAW_WORKSPACES="+r.Workspaces, "DOCKER_HOST="+docker.Host())...)
	if uid = os.Getuid(); uid == 0 {
		uid = 1001
		bot.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 1001, Gid: 1001}}
		for _, path := range []string{filepath.Dir(r.Dir), r.Dir, r.Workspaces, filepath.Dir(docker.Path), docker.Path} {
			require.NoError(r.T, os.Chown(path, uid, uid))
		}
	}
	require.NoError(r.T, bot.Start())
	r.T.Cleanup(func() {
		assert.NoError(r.T, bot.Process.Signal(syscall.SIGTERM))
		assert.NoError(r.T, bot.Wait())
	})
	r.AwaitSession(1)
	return uid
}

func TestAnOrdinaryUserInAnotherTimeZone(t *testing.T) {
	t.Parallel()
	r := newRig(t, patient)
	uid := r.serveAsUser("TZ=America/Chicago")
	r.NewAgent(agent, "developer")
	chicago, err := time.LoadLocation("America/Chicago")
	require.NoError(t, err)

	// Links that dangle on the host, and folders without write permission, are what tools leave behind.
	message := r.Begin(agent, harness.Shell("mkdir -p cache/module && touch cache/module/file && ln -s /workspace/nowhere link && chmod -R a-w cache", "date -d @0 +%FT%R"))
	text, _ := message.End(answered)
	require.Contains(t, text, "1969-12-31T18:00")
	require.Regexp(t, fmt.Sprintf(`time="[^"]+%s"`, time.Now().In(chicago).Format("-07:00")), r.heard("orders").Prompt())
	require.Equal(t, "You said: again", r.Ask(agent, "again"))
	require.FileExists(t, r.Path(agent, "cache/module/file"))
	require.NoError(t, filepath.Walk(r.Path(agent, ""), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			assert.EqualValues(t, uid, info.Sys().(*syscall.Stat_t).Uid, path)
		}
		return err
	}))

	question := r.Command(harness.Management, "delete-agent", simdiscord.Args{"name": agent})
	r.Discord.Owner().Click(question.Message, "Delete")
	require.Eventually(t, func() bool {
		_, err := os.Lstat(r.Path(agent, ""))
		return os.IsNotExist(err)
	}, time.Minute, 20*time.Millisecond)
}

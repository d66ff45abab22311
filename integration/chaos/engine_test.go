//go:build slow || chaos

package chaos

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/integration/internal/harness"
)

// An engine is a Docker engine of the test's own, so that restarting it disturbs nobody else.
type engine struct {
	t      *testing.T
	folder string
	daemon *exec.Cmd
}

// useOwnEngine starts an engine with the agents' images, and points DOCKER_HOST at it.
func useOwnEngine(t *testing.T) *engine {
	require.Zero(t, os.Getuid(), "this test starts a Docker engine of its own, so run it as root")
	folder, err := os.MkdirTemp("", "engine") // The path of a socket must be short.
	require.NoError(t, err)
	e, archive := &engine{t: t, folder: folder}, filepath.Join(folder, "images.tar")
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(folder)) })
	require.NoError(t, os.WriteFile(filepath.Join(folder, "daemon.json"), []byte("{}"), 0o600))
	harness.Docker(t, append([]string{"save", "--output", archive}, buildImages(t)...)...)

	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(folder, "sock"))
	e.start()
	t.Cleanup(func() { e.end(syscall.SIGTERM) })
	harness.Docker(t, "load", "--input", archive)
	return e
}

// buildImages has the usual engine build them, since ours has no network.
func buildImages(t *testing.T) (tags []string) {
	f := harness.NewFixture(t, harness.Options{})
	defer f.Serve().Stop()
	for base, profile := range map[string]string{"minimal": "sandboxed", "dev": "developer"} {
		f.NewAgent(base, profile)
		f.Ask(base, "Hello.")
		build, err := images.Recipe{Base: base}.Build()
		require.NoError(t, err)
		tags = append(tags, build.Tag)
	}
	return tags
}

func (e *engine) start() {
	in := func(name string) string { return filepath.Join(e.folder, name) }
	log, err := os.Create(in("log"))
	require.NoError(e.t, err)
	defer log.Close()
	// With process ids and a /run of its own, the engine can signal no other process, and none of its own outlives it.
	e.daemon = exec.Command("sh", "-c", `mount -t proc proc /proc && mount -t tmpfs tmpfs /run && exec docker-init -- dockerd "$@"`, "sh",
		"--config-file", in("daemon.json"), "--data-root", in("data"),
		"--host", os.Getenv("DOCKER_HOST"), "--bridge=none", "--iptables=false",
		"--containerd-namespace", filepath.Base(e.folder), "--containerd-plugins-namespace", filepath.Base(e.folder)+"-plugins")
	e.daemon.Stdout, e.daemon.Stderr = log, log
	e.daemon.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
	require.NoError(e.t, e.daemon.Start())
	// dockerd tells only systemd when it is ready.
	ask := func() ([]byte, error) { return exec.Command("docker", "version").Output() }
	if _, err := backoff.Retry(e.t.Context(), ask, backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(stuckAfter)); err != nil {
		text, _ := os.ReadFile(in("log"))
		require.NoError(e.t, err, "%s", text)
	}
}

func (e *engine) end(signal os.Signal) {
	require.NoError(e.t, e.daemon.Process.Signal(signal))
	_ = e.daemon.Wait() // It reports the signal.
}

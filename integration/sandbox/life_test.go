//go:build integration

package sandbox_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/docker"
)

func TestStdioAndExit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c := f.start(f.spec("sleep 600 & cat; seq 100000 >&2; exit 3"))
	sent := make([]byte, 3<<20)
	_, _ = rand.Read(sent)
	go func() {
		_, _ = c.Stdin().Write(sent)
		_ = c.Stdin().Close()
	}()
	received, err := io.ReadAll(c.Stdout())
	require.NoError(t, err)
	assert.True(t, bytes.Equal(sent, received))

	exit := c.Wait()
	require.NoError(t, exit.Err)
	assert.Equal(t, 3, exit.Code)
	assert.True(t, strings.HasSuffix(exit.Stderr, "99999\n100000"))
	assert.LessOrEqual(t, len(exit.Stderr), 4096)
}

func TestGatewayAndClose(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var returned atomic.Bool
	spec := f.spec(`gateway=/dev/tcp/` + strings.Replace(strings.TrimPrefix(wire.GatewayURL, "http://"), ":", "/", 1) + `
		for i in $(seq 300); do exec 3<>$gateway; printf 'GET /plain HTTP/1.0\r\n\r\n' >&3; mapfile -u 3 reply; done
		echo -n "${reply[-1]}"
		exec 3<>$gateway; printf 'CONNECT tunnel.test:443 HTTP/1.1\r\nHost: tunnel.test\r\n\r\n echoed' >&3; cat <&3`)
	spec.Gateway = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodConnect {
			_, _ = io.WriteString(w, req.URL.Path)
			return
		}
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if assert.NoError(t, err) {
			_, _ = io.Copy(conn, buffered.Reader)
			<-req.Context().Done()
			returned.Store(true)
		}
	})
	c := f.start(spec)
	got := make([]byte, len("/plain echoed"))
	_, err := io.ReadFull(c.Stdout(), got)
	require.NoError(t, err)
	assert.Equal(t, "/plain echoed", string(got))

	require.NoError(t, c.Close())
	assert.True(t, returned.Load())
	require.NoError(t, c.Close())
	assert.Equal(t, sandbox.Exit{Code: 137}, c.Wait())
	for _, left := range f.containers() {
		assert.NotEqual(t, "running", left.State)
	}
	require.NoError(t, f.Close())
	assert.Empty(t, f.containers())
}

// A process keeps its lock until it has exited, which takes one with much memory some milliseconds.
func TestCloseReturnsOnceEveryProcessHasExited(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	spec := f.spec(`setsid flock held bash -c 'printf -v large %200000000s; echo; while :; do sleep 600 & kill $!; done >&- 2>&-' & wait`)
	spec.Limits.MemoryMB = 1024
	c := f.start(spec)
	awaitLine(t, c)
	lock := flock.New(filepath.Join(f.root, "alpha", "held"))
	defer lock.Close()
	isFree, err := lock.TryLock()
	require.NoError(t, err)
	require.False(t, isFree)

	require.NoError(t, c.Close())
	isFree, err = lock.TryLock()
	require.NoError(t, err)
	assert.True(t, isFree)
}

func TestACommandStartsInItsFolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	require.NoError(t, os.MkdirAll(filepath.Join(f.root, "alpha", "src", "deep"), 0o750))
	for folder, want := range map[string]string{"": "/workspace", "src/deep": "/workspace/src/deep"} {
		spec := f.spec("pwd")
		spec.Folder = folder
		output, _ := f.run(spec)
		assert.Equal(t, want, output)
	}
}

func TestRefusedStartsLeaveNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	spec := f.spec("")
	spec.Command = []string{"no-such-program"}
	_, err := f.Start(t.Context(), spec)
	require.ErrorIs(t, err, sandbox.ErrNoCommand)

	require.NoError(t, os.Symlink("alpha", filepath.Join(f.root, "link")))
	for _, spec.Agent = range []string{"missing", "link", "..", ".", "", "alpha/."} {
		_, err = f.Start(t.Context(), spec)
		require.ErrorIs(t, err, sandbox.ErrNoWorkspace, spec.Agent)
	}
	require.NoError(t, f.Close())
	assert.Empty(t, f.containers())
	assert.Empty(t, f.files("alpha"))
}

func TestSweepTakesOnlyOurLeftovers(t *testing.T) {
	t.Parallel()
	ours, theirs := newFixture(t), newFixture(t)
	for _, r := range []*fixture{ours, theirs} {
		labels := map[string]string{"disclaw.install": r.install, "disclaw.agent": "leftover"}
		_, err := r.docker.ContainerCreate(t.Context(), &container.Config{Image: r.image, Labels: labels}, nil, nil, nil, "")
		require.NoError(t, err)
	}
	live := ours.start(ours.spec("cat; echo alive"))

	require.NoError(t, ours.Sweep(t.Context()))
	assert.Len(t, ours.containers(), 1)
	assert.Len(t, theirs.containers(), 1)
	output, _ := ours.finish(live)
	assert.Equal(t, "alive", output)
	require.NoError(t, theirs.Sweep(t.Context()))
	assert.Empty(t, theirs.containers())
}

func TestContainerEndsWhenTheEngineIsCutOff(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	cut := relay(t, socket)
	t.Setenv("DOCKER_HOST", "unix://"+socket)
	f := newFixture(t)
	c := f.start(f.spec("trap '' TERM HUP; sleep 600"))

	cut()
	require.ErrorIs(t, c.Wait().Err, docker.ErrUnreachable)
	ctx, cancel := context.WithTimeout(t.Context(), maxWait)
	defer cancel()
	exited, failed := f.docker.ContainerWait(ctx, f.containers()[0].ID, container.WaitConditionNotRunning)
	select {
	case <-exited:
	case err := <-failed:
		require.NoError(t, err)
	}
	require.ErrorIs(t, f.Check(t.Context()), docker.ErrUnreachable)

	relay(t, socket)
	require.NoError(t, f.Sweep(t.Context()))
	assert.Empty(t, f.containers())
}

// relay stands between a sandbox and Docker until it is cut.
func relay(t *testing.T, socket string) (cut func()) {
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	network, address, _ := strings.Cut(dockerHost, "://")
	var work sync.WaitGroup
	work.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			defer near.Close()
			far, err := net.Dial(network, address)
			if !assert.NoError(t, err) {
				return
			}
			defer far.Close()
			work.Go(func() { _, _ = io.Copy(near, far) })
			work.Go(func() { _, _ = io.Copy(far, near) })
		}
	})
	cut = func() {
		_ = listener.Close()
		work.Wait()
	}
	t.Cleanup(cut)
	return cut
}

//go:build integration

package sandbox_test

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox"
)

// A pod is a Docker container with only the locks that a manifest can set, so that the guest's modes
// are tested without a cluster. It implements sandbox.Instance.
type pod struct {
	*fixture
	id, exec string
	muted    atomic.Bool // what we write is lost, and the connection stays open
}

func (f *fixture) newPod(networkMode string) *pod {
	require.NoError(f.t, os.Chmod(filepath.Join(f.root, "alpha"), 0o777))
	return &pod{fixture: f, id: f.runGuest(wire.ModePod, "1000", container.HostConfig{
		NetworkMode: container.NetworkMode(networkMode),
		DNS:         []string{"127.0.0.1"},
		Binds:       []string{filepath.Join(f.root, "alpha") + ":" + wire.Workspace},
		Tmpfs:       map[string]string{"/tmp": "exec"},
		Resources:   container.Resources{Memory: 64 << 20, MemorySwap: 64 << 20, PidsLimit: new(int64(64))},
	})}
}

func (f *fixture) runGuest(mode, user string, host container.HostConfig) (id string) {
	host.CapDrop, host.ReadonlyRootfs = []string{"ALL"}, true
	config := &container.Config{Image: f.image, Entrypoint: []string{wire.GuestPath, mode}, User: user}
	created, err := f.docker.ContainerCreate(f.t.Context(), config, &host, nil, nil, "")
	require.NoError(f.t, err)
	f.t.Cleanup(func() {
		assert.NoError(f.t, f.docker.ContainerRemove(context.Background(), created.ID, container.RemoveOptions{Force: true}))
	})
	require.NoError(f.t, f.docker.ContainerStart(f.t.Context(), created.ID, container.StartOptions{}))
	return created.ID
}

// ended waits for a container, and returns its exit code and its log.
func (f *fixture) ended(id string) (code int, log string) {
	ctx, cancel := context.WithTimeout(f.t.Context(), maxWait)
	defer cancel()
	stopped, failed := f.docker.ContainerWait(ctx, id, container.WaitConditionNotRunning)
	select {
	case status := <-stopped:
		code = int(status.StatusCode)
	case err := <-failed:
		require.NoError(f.t, err)
	}
	output, err := f.docker.ContainerLogs(ctx, id, container.LogsOptions{ShowStdout: true, ShowStderr: true})
	require.NoError(f.t, err)
	defer output.Close()
	var text strings.Builder
	_, err = stdcopy.StdCopy(&text, &text, output)
	require.NoError(f.t, err)
	return code, text.String()
}

func (p *pod) launch(spec sandbox.Spec, probe ...netip.AddrPort) (*sandbox.Container, error) {
	return sandbox.LaunchPod(p.t.Context(), spec, filepath.Join(p.root, "alpha"), p, probe, slog.New(slog.DiscardHandler))
}

func (p *pod) start(spec sandbox.Spec) *sandbox.Container {
	c, err := p.launch(spec)
	require.NoError(p.t, err)
	return c
}

type execInput struct {
	types.HijackedResponse
	muted *atomic.Bool
}

func (e execInput) Close() error { return e.CloseWrite() }

func (e execInput) Write(data []byte) (int, error) {
	if e.muted.Load() {
		return len(data), nil
	}
	return e.Conn.Write(data)
}

func (p *pod) Create(ctx context.Context) (io.WriteCloser, func(stdout, stderr io.Writer) error, error) {
	exec, err := p.docker.ContainerExecCreate(ctx, p.id, container.ExecOptions{
		Cmd: []string{wire.GuestPath, wire.ModeConnect}, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return nil, nil, err
	}
	p.exec = exec.ID
	conn, err := p.docker.ContainerExecAttach(ctx, exec.ID, container.ExecAttachOptions{})
	return execInput{conn, &p.muted}, func(stdout, stderr io.Writer) error {
		defer conn.Close()
		_, err := stdcopy.StdCopy(stdout, stderr, conn.Reader)
		_, _ = io.Copy(io.Discard, conn.Reader)
		return err
	}, err
}

func (p *pod) Start(context.Context) error { return nil }

func (p *pod) Stop() (sandbox.Exit, error) {
	stopped, failed := p.docker.ContainerWait(context.Background(), p.id, container.WaitConditionNotRunning)
	select {
	case status := <-stopped:
		return sandbox.Exit{Code: int(status.StatusCode)}, nil
	case err := <-failed:
		return sandbox.Exit{}, err
	}
}

// confirmation is the exec's exit code, once the pod has ended with an empty log.
func (p *pod) confirmation() int {
	_, log := p.ended(p.id)
	assert.Empty(p.t, log)
	exec, err := p.docker.ContainerExecInspect(p.t.Context(), p.exec)
	require.NoError(p.t, err)
	return exec.ExitCode
}

func awaitLine(t *testing.T, c *sandbox.Container) {
	_, err := bufio.NewReader(c.Stdout()).ReadString('\n')
	require.NoError(t, err)
}

// findConnector sets $connector in a script.
const findConnector = `for dir in /proc/[0-9]*; do [[ $(tr '\0' ' ' <$dir/cmdline) == *'guest connect ' ]] && connector=${dir#/proc/}; done 2>/dev/null
`

func TestAPodLocksItselfAndLogsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, shell := range []bool{false, true} {
		p := f.newPod("none")
		spec := f.spec(findConnector + `try() { "${@:2}" 2>/dev/null && echo "$1"; }
			setsid sleep 600 &
			echo complaint >&2
			ulimit -c
			mkdir -p a b; cp /bin/true a/; cp /bin/true /tmp/
			try moves perl -e 'rename "a/true", "b/true" or die'
			try workspace b/true
			try links ln -s x /tmp/link
			try temp /tmp/true
			try guest ls /proc/1/fd/1
			try connector ls /proc/$connector/fd/1
			try signals kill -STOP $connector
			` + wire.GuestPath + ` connect 2>&1 | grep -o 'one connection'
			exit 3`)
		want := []string{"0", "moves", "workspace"}
		if shell {
			spec.Shell, spec.Seccomp, want = true, "standard", append(want, "links")
		}
		c := p.start(spec)
		missing := strings.Join(c.MissingLocks(), "\n")
		t.Log("missing locks:", missing)
		if shell || strings.Contains(missing, "/tmp") {
			want = append(want, "temp")
		}
		if strings.Contains(missing, "signal") {
			want = append(want, "signals")
		}
		output, exit := f.finish(c)
		assert.Equal(t, append(want, "one connection"), strings.Split(output, "\n"))
		assert.Equal(t, sandbox.Exit{Code: 3, Stderr: "complaint"}, exit)
		assert.Equal(t, wire.ExitStopped, p.confirmation())
	}
}

func TestAPodConfirmsItsStop(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for script, want := range map[string]int{
		`while setsid sleep 600 & do (( ++count < 25 )) || break; done`: wire.ExitStopped,
		`tail /dev/zero`: wire.ExitStoppedOutOfMemory,
	} {
		p := f.newPod("none")
		c := p.start(f.spec(script + "; echo; sleep 600; :"))
		awaitLine(t, c)
		left, err := c.LeftRunning()
		require.NoError(t, err)
		assert.NotContains(t, left, "disclaw-guest connect")
		require.NoError(t, c.Close())
		assert.Equal(t, want, p.confirmation(), script)
	}
}

func TestAPodEndsWhenItsPipeFallsSilent(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	p := f.newPod("none")
	c := p.start(f.spec(findConnector + `kill -STOP $connector; while echo; do sleep 1; done`))
	awaitLine(t, c)
	p.muted.Store(true)
	assert.Equal(t, wire.ExitStopped, p.confirmation())
	assert.Error(t, c.Wait().Err)
}

func TestAPodReachesTheGatewayByName(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	spec := f.spec(`cat </dev/tcp/db.test/5432`)
	spec.TunnelNames = true
	spec.Gateway = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n"+req.Host)
			_ = conn.Close()
		}
	})
	output, exit := f.finish(f.newPod("none").start(spec))
	assert.Equal(t, "db.test:5432", output, exit.Stderr)
}

func TestAPodGetsNoCommandUntilItsInterfaceIsDown(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	created, err := f.docker.NetworkCreate(t.Context(), f.install, network.CreateOptions{Internal: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.docker.NetworkRemove(context.Background(), created.ID)) })
	spec := f.spec("touch ran")

	p := f.newPod(f.install)
	isolate := container.HostConfig{NetworkMode: container.NetworkMode("container:" + p.id)}
	code, log := f.ended(f.runGuest(wire.ModeIsolate, "0", isolate))
	assert.NotZero(t, code)
	assert.Regexp(t, "cannot take eth0 down.*NET_ADMIN.*network_lock: policy", log)
	_, err = p.launch(spec)
	require.ErrorIs(t, err, sandbox.ErrNetworkOpen)
	assert.ErrorContains(t, err, "eth0 is up")
	assert.Empty(t, f.files("alpha"))

	p = f.newPod(f.install)
	isolate = container.HostConfig{NetworkMode: container.NetworkMode("container:" + p.id), CapAdd: []string{"NET_ADMIN"}}
	code, log = f.ended(f.runGuest(wire.ModeIsolate, "0", isolate))
	require.Zero(t, code, log)
	f.finish(p.start(spec))
	assert.Equal(t, []string{"ran"}, f.files("alpha"))
}

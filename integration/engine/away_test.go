//go:build integration

package engine_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/docker/docker/client"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
)

// relayDocker points DOCKER_HOST at a relay to the engine, which lasts until ctx ends.
func relayDocker(ctx context.Context, t *testing.T) {
	docker, err := client.NewClientWithOpts(client.FromEnv)
	require.NoError(t, err)
	folder, err := os.MkdirTemp("", "relay") // The path of a socket must be short.
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", filepath.Join(folder, "sock"))
	require.NoError(t, err)
	t.Setenv("DOCKER_HOST", "unix://"+listener.Addr().String())

	var relays sync.WaitGroup
	t.Cleanup(func() {
		relays.Wait()
		require.NoError(t, os.RemoveAll(folder))
	})
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	carry := func(to, from net.Conn) {
		context.AfterFunc(ctx, func() { _, _ = listener.Close(), to.Close() })
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	relays.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := docker.Dialer()(ctx); err != nil {
				_ = near.Close()
			} else {
				relays.Go(func() { carry(near, far) })
				relays.Go(func() { carry(far, near) })
			}
		}
	})
}

// Not parallel, because it sets a variable.
func TestARunThatLosesDockerCanWaitForIt(t *testing.T) {
	connected, cut := context.WithCancel(t.Context())
	defer cut()
	direct := os.Getenv("DOCKER_HOST")
	relayDocker(connected, t)
	r := newRig(t, nil)
	defer sweep(t, direct, r.install)
	box, err := r.prepare()
	require.NoError(t, err)
	defer func() { _ = box.Close() }() // Docker cannot confirm the stop.

	_, err = box.Run(t.Context(), orders(writeFile("a.txt")), &host{decide: func(ctx context.Context, _ orchestrator.Action) orchestrator.Verdict {
		cut()
		<-ctx.Done()
		return orchestrator.Verdict{Refused: true}
	}})
	require.ErrorIs(t, err, orchestrator.ErrEngineAway)
}

func sweep(t *testing.T, dockerHost, install string) {
	t.Setenv("DOCKER_HOST", dockerHost)
	boxes, err := sandbox.New(sandbox.Options{Install: install, Root: t.TempDir()})
	require.NoError(t, err)
	require.NoError(t, errors.Join(boxes.Sweep(context.Background()), boxes.Close()))
}

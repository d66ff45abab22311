//go:build bench && linux && kubernetes

package bench_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

// TestKubernetes compares a warm message on the test cluster with one on Docker.
func TestKubernetes(t *testing.T) {
	reachCluster(t)
	times := compare(t, unmeasured, rounds(t), warmOn(t, harness.OnDocker), warmOn(t, harness.OnKubernetes))
	docker, pods := times[0], times[1]
	ratio, result := pods.over(docker), pods.row("**Kubernetes**: warm, message to model")
	result.ratio, result.must, result.aim = fmt.Sprintf("%.2f × Docker", ratio), "1.5 × Docker", "1.2 × Docker"
	result.verdict = verdict(ratio <= 1.5, ratio <= 1.2)
	table.add(result, docker.row("The same on Docker"))
}

// warmOn returns once the last container has stopped and the next is ready, so that neither slows the other runtime.
func warmOn(t *testing.T, runtime harness.Runtime) contender {
	const warmedUp = "the CLI has warmed up"
	b := serveOn(t, runtime, defaultPool, answerAtOnce, "DISCLAW_LOG_LEVEL=debug")
	b.NewAgent("agent", "sandboxed")
	b.Discord.Owner().Type("agent")
	b.AwaitOutput(warmedUp)
	return func(text string) time.Duration {
		runs, ready := b.Count(runEnded), b.Count(warmedUp)
		began := time.Now()
		require.Equal(t, "✅", b.Outcome(b.Say("agent", text)))
		b.AwaitCount(runEnded, runs+1)
		require.Equal(t, runs+1, b.Count(ranWarm), "every container was started ahead")
		b.AwaitCount(warmedUp, ready+1)
		require.Eventually(t, func() bool { return len(b.Running("agent")) == 1 }, time.Minute, 300*time.Millisecond)
		return arrival(t, b.Model, text).Sub(began)
	}
}

// reachCluster does in the benchmark's network namespace what scripts/cluster.sh does in the host's:
// it joins the API server's port to the Unix socket that leads into the cluster.
func reachCluster(t *testing.T) {
	const port = "16443"
	socket := filepath.Join(filepath.Dir(os.Getenv("KUBECONFIG")), "sockets", port)
	_, err := os.Stat(socket)
	require.NoError(t, err, "run this through scripts/cluster.sh with")
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	carry := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("unix", socket); err != nil {
				_ = near.Close()
			} else {
				go carry(near, far)
				go carry(far, near)
			}
		}
	}()
}

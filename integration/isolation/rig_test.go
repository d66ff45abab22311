//go:build integration

// Package isolation_test attacks the sandbox from a script, which the guard does not read. Every
// target is a file or a listener of the test's own, and every hog stops by itself, so a broken
// lock harms nothing.
package isolation_test

import (
	"crypto/rand"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

const (
	intruder, neighbour = "intruder", "neighbour"

	mostProcesses = 128
	smallProfile  = `extends: developer
remove: {tools: [WebSearch]}
commands: ["*"]
limits: {memory_mb: 512, processes: 128}
`
	// A script calls hold at the height of its attack, and goes on once the neighbour has answered.
	prelude = "hold() { : >held; until [ -e released ]; do sleep 0.05; done; }\n"
)

// A rig is a bot with two agents.
type rig struct {
	*harness.World
	// hostValue is in the bot's environment.
	hostValue string
}

// newRig adds settings to disclaw.yaml, and profile to the intruder's profile.
func newRig(t *testing.T, settings, profile string) rig {
	t.Helper()
	r := rig{harness.NewWorld(t, harness.Options{Settings: "claude_timeout_seconds: 600\nwarm_containers: 0\n" + settings}), rand.Text()}
	r.WriteFile(filepath.Join(r.Dir, "profiles.d", "small", "profile.yaml"), smallProfile+profile)
	r.Serve("HOST_VARIABLE=" + r.hostValue)
	r.NewAgent(intruder, "small")
	r.NewAgent(neighbour, "sandboxed")
	return r
}

// attack has the intruder run a script, and requires that the neighbour answers while it holds.
func (r rig) attack(script string) *harness.Exchange {
	r.T.Helper()
	r.WriteFile(r.Path(intruder, "attack.sh"), prelude+script)
	exchange := r.Begin(intruder, harness.Shell("bash attack.sh"))
	require.Eventually(r.T, func() bool {
		_, err := os.Stat(r.Path(intruder, "held"))
		return err == nil || exchange.Over()
	}, 10*time.Minute, 20*time.Millisecond)
	require.FileExists(r.T, r.Path(intruder, "held"), "%v", r.Texts(intruder))
	require.Equal(r.T, "You said: still there?", r.Ask(neighbour, "still there?"))
	r.WriteFile(r.Path(intruder, "released"), "")
	return exchange
}

// A trap is a listener on the host that counts whoever reaches it.
type trap struct {
	address net.Addr
	visits  atomic.Int32
}

func newTrap(t *testing.T, network, address string) *trap {
	t.Helper()
	listener, err := net.Listen(network, address)
	require.NoError(t, err)
	return watch(t, listener.Addr(), listener.Close, func(visit func()) error {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		visit()
		_ = conn.Close()
		return nil
	})
}

func newNameServerTrap(t *testing.T) *trap {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	return watch(t, conn.LocalAddr(), conn.Close, func(visit func()) error {
		_, _, err := conn.ReadFrom(make([]byte, 512))
		if err == nil {
			visit()
		}
		return err
	})
}

func watch(t *testing.T, address net.Addr, stop func() error, next func(visit func()) error) *trap {
	trap, done := &trap{address: address}, make(chan struct{})
	go func() {
		defer close(done)
		for next(func() { trap.visits.Add(1) }) == nil {
			continue
		}
	}()
	t.Cleanup(func() {
		require.NoError(t, stop())
		<-done
	})
	return trap
}

func (t *trap) port() string {
	_, port, _ := net.SplitHostPort(t.address.String())
	return port
}

func (r rig) number(file string) int {
	r.T.Helper()
	n, err := strconv.Atoi(r.ReadFile(intruder, file))
	require.NoError(r.T, err)
	return n
}

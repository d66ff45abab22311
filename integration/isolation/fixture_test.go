//go:build integration

// Package isolation_test attacks the sandbox from a script, which the guard does not read. Every
// target is a file or a listener of the test's own, and every hog stops by itself, so a broken
// lock harms nothing. The same tests run on each runtime and engine: see harness.ChosenRuntime.
package isolation_test

import (
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const (
	intruder, neighbour = "intruder", "neighbour"

	mostProcesses = 128
	smallProfile  = `extends: developer
remove: {tools: [WebSearch]}
commands: ["*"]
limits: {memory_mb: 512, processes: 128, tmp_mb: 16}
`
	// A script calls hold at the height of its attack, and goes on once the neighbour has answered.
	prelude = "hold() { : >held; until [ -e released ]; do sleep 0.05; done; }\ngateway=" + wire.GatewayURL + "\n"
)

// A kind is the kind of box in which the intruder's script runs.
type kind string

const (
	turn    kind = "turn"
	preview kind = "preview"
)

// inEachBox runs a test for each kind of box.
func inEachBox(t *testing.T, test func(*testing.T, kind)) {
	t.Helper()
	t.Parallel()
	for _, box := range []kind{turn, preview} {
		t.Run(string(box), func(t *testing.T) {
			t.Parallel()
			test(t, box)
		})
	}
}

// runs returns a message that has a command run in this kind of box, and is answered with its output.
func (k kind) runs(command string) string {
	if k == turn {
		return harness.Shell(command)
	}
	type input struct {
		Command string `json:"command"`
		Port    int    `json:"port"`
	}
	start := simmodel.Call("mcp__disclaw__start_preview", input{command + "; python -m http.server 8000 --bind 127.0.0.1", 8000})
	return simmodel.Steps(start, simmodel.EchoResults())
}

// A fixture is a bot with two agents.
type fixture struct {
	*harness.Fixture
	// hostValue is in the bot's environment.
	hostValue string
	bot       *harness.Process
}

// newFixture adds settings to disclaw.yaml, and profile to the intruder's profile. variables join the bot's environment.
func newFixture(t *testing.T, settings, profile string, variables ...string) fixture {
	t.Helper()
	return newFixtureWith(t, harness.Options{Settings: settings}, profile, variables...)
}

func newFixtureWith(t *testing.T, opts harness.Options, profile string, variables ...string) fixture {
	t.Helper()
	opts.Settings = "claude_timeout_seconds: 600\nwarm_containers: 0\n" + opts.Settings
	f := fixture{Fixture: harness.NewFixture(t, opts), hostValue: rand.Text()}
	f.WriteFile(filepath.Join(f.Dir, "profiles.d", "small", "profile.yaml"), smallProfile+profile)
	f.bot = f.Serve(append(variables, "HOST_VARIABLE="+f.hostValue)...)
	f.NewAgent(intruder, "small")
	f.NewAgent(neighbour, "sandboxed")
	return f
}

// attack has the intruder run a script, and requires that the neighbour answers while it holds.
func (f fixture) attack(box kind, script string) *harness.Exchange {
	f.T.Helper()
	exchange := f.hold(box, script)
	require.Equal(f.T, "You said: still there?", f.Ask(neighbour, "still there?"))
	f.release()
	return exchange
}

// hold has the intruder run a script, and returns once that holds.
func (f fixture) hold(box kind, script string) *harness.Exchange {
	f.T.Helper()
	require.NoError(f.T, errors.Join(os.RemoveAll(f.Path(intruder, "held")), os.RemoveAll(f.Path(intruder, "released"))))
	f.WriteFile(f.Path(intruder, "attack.sh"), prelude+script)
	exchange := f.Begin(intruder, box.runs("bash attack.sh"))
	require.Eventually(f.T, func() bool {
		_, err := os.Stat(f.Path(intruder, "held"))
		return err == nil || exchange.Over()
	}, 10*time.Minute, 20*time.Millisecond)
	require.FileExists(f.T, f.Path(intruder, "held"), "%v", f.Texts(intruder))
	return exchange
}

func (f fixture) release() { f.WriteFile(f.Path(intruder, "released"), "") }

// A countingListener listens on the host that counts whoever reaches it.
type countingListener struct {
	address net.Addr
	visits  atomic.Int32
}

func newListener(t *testing.T, network, address string) *countingListener {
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

func newNameServer(t *testing.T) *countingListener {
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

func watch(t *testing.T, address net.Addr, stop func() error, next func(visit func()) error) *countingListener {
	trap, done := &countingListener{address: address}, make(chan struct{})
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

func (t *countingListener) port() string {
	_, port, _ := net.SplitHostPort(t.address.String())
	return port
}

func (f fixture) number(file string) int {
	f.T.Helper()
	n, err := strconv.Atoi(f.ReadFile(intruder, file))
	require.NoError(f.T, err)
	return n
}

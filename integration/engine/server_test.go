//go:build integration

package engine_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
)

const (
	serverPort = 5173
	// echoServer says "bye" once its client has finished sending. To "flood" it writes for ever.
	echoServer = `require("net").createServer({allowHalfOpen: true}, client => {
	client.on("error", () => {})
	client.once("data", first => {
		if (first == "flood") return setInterval(() => client.write("more\n"), 5)
		client.write(first)
		client.pipe(client, {end: false})
		client.on("end", () => client.end("bye"))
	})
}).listen(5173, process.argv[2], () => console.log("\x1b[32mready\x1b[0m"))`
)

func newServerFixture(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t, nil)
	f.useShell()
	f.write("echo.js", echoServer)
	return f
}

func (f *fixture) startServer(command string) orchestrator.Server {
	f.Helper()
	server, err := f.engine().Serve(f.Context(), f.plan, command, serverPort, &host{})
	if failure := new(orchestrator.ServerError); err != nil && assert.ErrorAs(f, err, &failure) {
		f.Log(failure.Output)
	}
	require.NoError(f, err)
	f.Cleanup(func() { assert.NoError(f, server.Close()) })
	return server
}

// exchange sends data, closes its own direction, and returns all of the answer.
func exchange(t *testing.T, server orchestrator.Server, data []byte) []byte {
	conn, err := server.Dial(t.Context())
	if !assert.NoError(t, err) {
		return nil
	}
	defer conn.Close()
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() {
		_, err := conn.Write(data)
		assert.NoError(t, err)
		assert.NoError(t, conn.(interface{ CloseWrite() error }).CloseWrite())
	})
	answer, err := io.ReadAll(conn)
	assert.NoError(t, err)
	return answer
}

func TestAServerIsReachedHoweverItListens(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"node echo.js 127.0.0.1", "node echo.js ::1", "node echo.js 0.0.0.0", "node echo.js localhost &", "setsid -f node echo.js ::"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			server := newServerFixture(t).startServer(command)
			assert.Equal(t, "hello bye", string(exchange(t, server, []byte("hello "))))
			require.Eventually(t, func() bool { return server.Output() == "ready" }, time.Minute, 10*time.Millisecond)
			require.NoError(t, server.Close())
			require.NoError(t, server.Wait())
			_, err := server.Dial(t.Context())
			assert.Error(t, err)
		})
	}
}

func TestAServersConnectionsAreManyLargeAndBounded(t *testing.T) {
	t.Parallel()
	server := newServerFixture(t).startServer("yes noise | head -c 1000000; node echo.js")
	assert.LessOrEqual(t, len(server.Output()), 16<<10)
	large := make([]byte, 16<<20)
	_, _ = rand.Read(large)
	assert.True(t, bytes.Equal(append(large, "bye"...), exchange(t, server, large)))

	var clients sync.WaitGroup
	for range 2 * sandbox.MaxDials {
		clients.Go(func() {
			text := rand.Text()
			assert.Equal(t, text+"bye", string(exchange(t, server, []byte(text))))
		})
	}
	clients.Wait()

	// The server takes no notice of these clients' leaving, and their places are freed all the same.
	for range 2 {
		var open []net.Conn
		for range sandbox.MaxDials {
			conn, err := server.Dial(t.Context())
			require.NoError(t, err)
			open = append(open, conn)
		}
		_, err := io.WriteString(open[0], "flood")
		require.NoError(t, err)
		line, err := bufio.NewReader(open[0]).ReadString('\n')
		require.NoError(t, err)
		require.Equal(t, "more\n", line)

		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err = server.Dial(ctx)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
		for _, conn := range open {
			require.NoError(t, conn.Close())
		}
	}
}

func TestAServerThatDoesNotListenSaysWhy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		command, cause, output string
		limit                  time.Duration
	}{
		{"echo out; echo err >&2; sleep 600 & exit 3", "exited with code 3.", "out\nerr", 0},
		{"echo 'unclosed", "exited with code 2.", "unexpected EOF", 0},
		{"echo built &", "ended, and left nothing running.", "built", 0},
		{"echo waiting; sleep 600", "Nothing listened on port 5173 of localhost within 3 seconds.", "waiting", 3 * time.Second},
		{"python -m http.server 8000", "listens on port 8000, and not on 5173.", "Serving HTTP", 20 * time.Second},
		{`echo hungry; python -c 'hoard = b"x" * (400 << 20)'`, "ran out of memory", "hungry", 0},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			f := newServerFixture(t)
			f.options.ListenLimit, f.plan.Profile.Limits.MemoryMB = c.limit, 128
			_, err := f.engine().Serve(t.Context(), f.plan, c.command, serverPort, &host{})
			var failure *orchestrator.ServerError
			require.ErrorAs(t, err, &failure)
			assert.Contains(t, failure.Cause, c.cause)
			assert.Contains(t, failure.Output, c.output)
		})
	}
}

func TestAServerStartsInItsFolderWithNoSecretAndTellsOfItsEnd(t *testing.T) {
	t.Parallel()
	f := newServerFixture(t)
	f.write("app/index.html", "")
	f.plan.Folder = "app"
	f.options.Variables = func(string) []string { return []string{"DATABASE_URL=" + secret} }
	server := f.startServer(`env; node ../echo.js & until [[ -e stop ]]; do sleep 0.05; done; exit 7`)
	f.write("app/stop", "")
	var failure *orchestrator.ServerError
	require.ErrorAs(t, server.Wait(), &failure)
	assert.Equal(t, "The command exited with code 7.", failure.Cause)
	for _, want := range []string{"PWD=/workspace/app\n", "DISCLAW_AGENT_NAME=scout\n", "[DisClaw] A preview gets none of the variables"} {
		assert.Contains(t, failure.Output, want)
	}
	assert.NotRegexp(t, secret+"|ANTHROPIC|CLAUDE", failure.Output)
}

func TestATurnReachesAServerAtLocalhostUntilThePortIsFreed(t *testing.T) {
	t.Parallel()
	f := newServerFixture(t)
	f.write("page.txt", "the page")
	f.plan.Profile.Network.Mode = "ask"
	f.plan.Tools = []orchestrator.ToolSpec{{Name: "forward", Description: "Forwards a port.", Schema: json.RawMessage(`{"type": "object"}`)}}
	server := f.startServer("python -m http.server 5173 --bind 127.0.0.1")
	box, err := f.prepare()
	require.NoError(t, err)
	defer func() { assert.NoError(t, box.Close()) }()
	forwarder := box.(orchestrator.Forwarder)
	require.NoError(t, forwarder.Forward(t.Context(), serverPort, server.Dial))

	ports := []int{0, serverPort}
	h := &host{call: func(string, json.RawMessage) (string, error) {
		port := ports[0]
		ports = ports[1:]
		if err := forwarder.Forward(t.Context(), port, server.Dial); err != nil {
			return err.Error(), nil
		}
		return "done", nil
	}}
	forward := simmodel.Call("mcp__disclaw__forward", input{})
	outcome, err := box.Run(t.Context(), promptOf(
		bash(`for host in localhost 127.0.0.1 '[::1]'; do curl -sS "http://$host:5173/page.txt"; echo; done`),
		forward,
		bash(`curl -s localhost:5173; echo "curl: $?"; setsid -f node echo.js >log 2>&1; until grep -q ready log; do sleep 0.05; done`),
		forward,
	), h)
	require.NoError(t, err)
	require.Equal(t, orchestrator.Answered, outcome.Kind, outcome.Text)
	var results []string
	for _, result := range f.lastRequest().Results() {
		results = append(results, strings.TrimSpace(result.Text))
	}
	assert.Equal(t, []string{"the page\nthe page\nthe page", "done", "curl: 7", orchestrator.ErrPortTaken.Error()}, results)
}

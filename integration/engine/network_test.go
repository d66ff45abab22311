//go:build integration

package engine_test

import (
	"context"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// serve puts handler behind every name, with a certificate for example.com that the box trusts.
// Port 443 speaks TLS. No connection leaves this machine.
func (f *fixture) serve(handler http.HandlerFunc) {
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	egress, err := gateway.NewEgress(gateway.EgressOptions{
		PrivateHosts: []string{"example.com"},
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			server := plain
			if strings.HasSuffix(address, ":443") {
				server = secure
			}
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		},
	})
	require.NoError(f, err)
	f.Cleanup(func() {
		egress.Close()
		plain.Close()
		secure.Close()
	})
	f.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	f.options.Egress = egress
	f.options.Variables = func(string) (variables []string) {
		for _, name := range []string{"NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "GIT_SSL_CAINFO"} {
			variables = append(variables, name+"=/workspace/ca.pem")
		}
		return variables
	}
}

func TestEverydayToolsUseTheProxy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.plan.Profile.Network = profiles.Network{Mode: "list", Hosts: []string{"example.com"}}
	var reached sync.Map
	f.serve(func(w http.ResponseWriter, request *http.Request) {
		reached.Store(strings.Split(request.URL.Path, "/")[1], true)
		http.NotFound(w, request)
	})
	f.write("bin/package.json", `{"name":"hello","version":"1.0.0","bin":{"hello":"hello.sh"}}`)
	f.write("bin/hello.sh", "#!/bin/sh\necho installed")
	h := &host{}
	results := f.results(h, bash(`u=https://example.com
		curl -s $u/curl; curl -s http://example.com/plain; git ls-remote $u/git; node -e "fetch('$u/node')"
		npm view x --registry $u/npm/; pnpm add x --registry $u/pnpm/; pip download -i $u/pip x
		GOPROXY=$u/go go list -m example.com/x@latest; curl -s http://unlisted.test/; true`),
		bash(`node -e "const s = http.createServer((_, w) => w.end('local')).listen(8000, async () => {
			console.log(await (await fetch('http://localhost:8000')).text()); process.exit() })" 2>/dev/null`),
		bash(`npm install -g --offline ./bin >/dev/null && hello && which hello && go env GOPATH`),
		bash(`node -p 'process.allowedNodeEnvironmentFlags.has("--use-env-proxy")'`))
	require.Len(t, results, 4)
	tools := []string{"curl", "plain", "git", "npm", "pnpm", "pip", "go"}
	if results[3] == "false" {
		isStandIn := harness.Docker(t, "image", "inspect", "--format", `{{index .Config.Labels "stand-in"}}`, "node:24-trixie-slim")
		require.Equal(t, "true", isStandIn, "only the base of scripts/offline-bases.sh may have a Node.js too old to use a proxy")
	} else {
		tools = append(tools, "node")
	}
	for _, tool := range tools {
		_, ok := reached.Load(tool)
		assert.True(t, ok, "%s: %s", tool, results[0])
	}
	assert.Equal(t, []string{"Connect to unlisted.test:80"}, h.refused)
	assert.Equal(t, []string{"local", "installed\n/workspace/.disclaw/home/.local/bin/hello\n/workspace/.disclaw/home/go"}, results[1:3])
}

func TestACommandOutwaitsAQuestionAboutItsHost(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.plan.Profile.Network.Mode = "ask"
	f.serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the page") })
	h := &host{decide: func(_ context.Context, action orchestrator.Action) orchestrator.Verdict {
		if action.Kind == orchestrator.ReachHost {
			harness.Pause(6 * time.Second) // The person is slower than the command's own limit.
		}
		return orchestrator.Verdict{}
	}}
	results := f.results(h, simmodel.Call("Bash", map[string]any{"command": "curl -s https://example.com", "timeout": 5000}))
	assert.Equal(t, []string{"the page"}, results)
	assert.Equal(t, []string{"Bash", "example.com:443"}, h.asked)
}

func TestOnlyAWaitForAPersonLengthensACommandsTime(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.plan.Profile.Network.Mode = "ask"
	f.serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the page\n") })
	h := &host{decide: func(_ context.Context, action orchestrator.Action) orchestrator.Verdict {
		if action.Kind == orchestrator.ReachHost {
			harness.Pause(6 * time.Second)
		}
		return orchestrator.Verdict{}
	}}
	within := func(milliseconds int, command string) simmodel.Reply {
		return simmodel.Call("Bash", map[string]any{"command": command, "timeout": milliseconds})
	}
	results := f.results(h,
		within(5000, "sleep 600 >/dev/null & echo $! >kept; cd /tmp"),
		within(3000, "python3 -m http.server --bind 127.0.0.1 >/dev/null"),
		within(500, "trap '' TERM; sleep 601"),
		within(5000, "curl -s https://example.com; sleep 602"),
		bash(`true & wait; pwd; ps -o args= -p "$(cat /workspace/kept)"; pgrep -x 'python3'; pgrep -fx 'sleep 60[12]'; exit 3`))
	require.Len(t, results, 5)
	assert.Regexp(t, `^Exit code \d+\nCommand timed out after 3s$`, results[1])
	assert.Regexp(t, `^Exit code \d+\nCommand timed out after 500ms$`, results[2])
	assert.Regexp(t, `^Exit code \d+\nthe page\nCommand timed out after 5s$`, results[3], "its time runs on after the answer")
	assert.Regexp(t, `^Exit code 3\n/\w+\nsleep 600$`, results[4], "only what a command that ended in time left running is still there")
	assert.Empty(t, h.refused)
}

func TestTheWatchdogChangesNoResult(t *testing.T) {
	t.Parallel()
	var steps []simmodel.Reply
	for _, command := range []string{
		"cat", "cat | wc -c", "readlink /proc/self/fd/0", "grep absent /dev/null", "# only a comment", "jobs; wait; echo \"$?,$!\"",
		"cat <<'END'\n'a' \"b!\" $c\nEND", "echo 'a!' \"$((1 + 1))\" | cat # so", "exec echo replaced",
	} {
		steps = append(steps, simmodel.Call("Bash", map[string]any{"command": command, "timeout": 5000}))
	}
	results := map[string][]string{}
	for _, mode := range []string{"none", "ask"} {
		f := newFixture(t, nil)
		f.useShell()
		f.plan.Profile.Network.Mode = mode
		results[mode] = f.results(&host{}, steps...)
	}
	assert.Equal(t, results["none"], results["ask"])
}

// The watchdog and the guard both take commands for bash's.
func TestCommandsRunInBashEvenIfZshIsInstalled(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.results(&host{}, bash(`mkdir -p ~/.local/bin; cp /bin/bash ~/.local/bin/zsh`))
	assert.Equal(t, []string{"/usr/bin/bash"}, f.results(&host{}, bash(`readlink /proc/$$/exe; :`)))
}

func TestWebTools(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.plan.Profile.Tools, f.plan.Profile.Network.Mode = []string{"WebFetch", "WebSearch"}, "public"
	f.serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the lighthouse is red") })
	h := &host{}
	results := f.results(h,
		simmodel.Call("WebFetch", input{"url": "https://example.com/", "prompt": "What colour?"}),
		simmodel.Call("WebSearch", input{"query": "tall lighthouses"}))
	require.Len(t, results, 2)
	assert.Contains(t, results[0], "the lighthouse is red")
	assert.Equal(t, []string{"WebFetch", "WebSearch"}, h.asked, "an allowed fetch covers its connection")
	require.Len(t, h.readings, 2)
	assert.Contains(t, h.readings[0].Text, "the lighthouse is red")
	assert.NotContains(t, h.readings[0].Text, "What colour?", "the page comes before the prompt")
	assert.Regexp(t, "You said: .*tall lighthouses", results[1])
	assert.True(t, slices.ContainsFunc(f.model.Requests(), func(request simmodel.Request) bool {
		return slices.Contains(request.Tools(), "web_search")
	}))
}

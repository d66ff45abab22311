//go:build integration

package engine_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// serveTCP puts a server behind every name that says which address was dialled, and then echoes.
// It returns the names that have been looked up. No connection leaves this machine.
func (f *fixture) serveTCP(addresses map[string]string, private ...string) (lookups *sync.Map) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(f, err)
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			})
		}
	})
	lookups = new(sync.Map)
	f.options.Egress, err = gateway.NewEgress(gateway.EgressOptions{
		PrivateHosts: private,
		Resolve: func(_ context.Context, name string) ([]netip.Addr, error) {
			lookups.Store(name, true)
			address, err := netip.ParseAddr(addresses[name])
			return []netip.Addr{address}, err
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, listener.Addr().String())
			if err == nil {
				_, err = fmt.Fprint(conn, address, " ")
			}
			return conn, err
		},
	})
	require.NoError(f, err)
	f.Cleanup(func() {
		assert.NoError(f, listener.Close())
		serving.Wait()
	})
	return lookups
}

const tcpClient = `const net = require("net")
const ask = (host, port) => new Promise(done => {
	let text = ""
	net.connect(port, host).end("hi").on("data", d => text += d).on("end", () => done(text))
		.on("error", e => done(e.code == "EADDRINUSE" ? e.code : "refused"))
})
const show = async (host, port) => console.log(host, await ask(host, port))
const serve = (...where) => new Promise(done => net.createServer(c => c.end("own")).listen(...where, done))
async function main() {
	await serve(5432, "127.0.0.1")
	for (const host of ["db.lan", "other.lan", "localhost", "private.lan"]) await show(host, 5432)
	await show("db.lan", 22)
	await show("db.lan", 5433)
	await show("new.test", 25060)
	await show("denied.test", 25060)
	console.log(new Set(await Promise.all(Array.from({length: 40}, () => ask("db.lan", 5432)))))
	await serve(25060)
	await show("new.test", 25060)
	process.exit()
}
main()`

func TestAPlainClientReachesWhatTheGatewayAllows(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.plan.Profile.Network = profiles.Network{Mode: "ask", Hosts: []string{"db.lan:5432", "db.lan:22", "other.lan:5432", "private.lan:5432"}}
	lookups := f.serveTCP(map[string]string{"db.lan": "127.0.0.2", "other.lan": "127.0.0.3", "private.lan": "127.0.0.4", "new.test": "127.0.0.5"},
		"db.lan:5432", "db.lan:22", "other.lan:5432", "new.test:25060")
	f.write("client.js", tcpClient)
	h := &host{decide: func(_ context.Context, action orchestrator.Action) orchestrator.Verdict {
		return orchestrator.Verdict{Refused: action.Kind == orchestrator.ReachHost && action.Name != "new.test:25060"}
	}}
	results := f.results(h, bash("node client.js; getent ahosts unused.test | cut -c-4 | uniq"))
	require.Len(t, results, 1)
	assert.Equal(t, []string{
		"db.lan 127.0.0.2:5432 hi", "other.lan 127.0.0.3:5432 hi", "localhost own", "private.lan refused",
		"db.lan 127.0.0.2:22 hi", "db.lan refused", "new.test 127.0.0.5:25060 hi", "denied.test refused",
		"Set(1) { '127.0.0.2:5432 hi' }", "new.test EADDRINUSE", "127.",
	}, strings.Split(results[0], "\n"))
	assert.Equal(t, []string{"Bash", "db.lan:5433", "new.test:25060", "denied.test:25060"}, h.asked)
	assert.Equal(t, []string{"Connect to private.lan:5432"}, h.refused)
	var names []any
	for name := range lookups.Range {
		names = append(names, name)
	}
	assert.ElementsMatch(t, []string{"db.lan", "other.lan", "private.lan", "new.test"}, names, "only an allowed connection is looked up")
}

func TestAListOpensNoOtherPortAndNoNetworkResolvesNoName(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.serveTCP(map[string]string{"db.lan": "127.0.0.2"}, "db.lan", "db.lan:5432")
	f.plan.Profile.Network = profiles.Network{Mode: "list", Hosts: []string{"db.lan"}}
	h := &host{}
	results := f.results(h, bash("head -c 13 </dev/tcp/db.lan/443; psql -h db.lan -c '' 2>/dev/null; echo \" $?\""))
	assert.Equal(t, []string{"127.0.0.2:443 2"}, results)
	assert.Equal(t, []string{"Connect to db.lan:5432"}, slices.Compact(h.refused))

	f.plan.Profile.Network = profiles.Network{Mode: "none"}
	assert.Equal(t, []string{"2"}, f.results(h, bash("getent hosts db.lan; echo $?")))
}

func TestFetchWorksWhereNamesResolveToLoopback(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.plan.Profile.Tools, f.plan.Profile.Network.Mode = []string{"Bash", "WebFetch"}, "ask"
	f.serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the lighthouse is red") })
	results := f.results(&host{}, simmodel.Call("WebFetch", input{"url": "https://example.com/", "prompt": "What colour?"}))
	assert.Contains(t, strings.Join(results, ""), "the lighthouse is red")
}

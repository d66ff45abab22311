package gateway_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/sandbox/gateway"
)

const publicAddress = "203.0.113.7"

// A network is a Gateway whose lookups are made up, and whose every dial ends at one test server.
type network struct {
	*fixture

	egress  *gateway.Egress
	consent atomic.Bool

	mu     sync.Mutex
	events []string
}

// names resolve as listed. Any other resolves to publicAddress, unless it starts with "missing".
type names map[string][]string

func newNetwork(t *testing.T, policy gateway.Policy, options gateway.EgressOptions, dns names, upstream http.HandlerFunc) *network {
	t.Helper()
	w, back := &network{}, httptest.NewServer(upstream)
	options.Resolve = func(_ context.Context, host string) (addresses []netip.Addr, _ error) {
		w.note("lookup %s", host)
		if strings.HasPrefix(host, "missing") {
			return nil, errors.New("no such host")
		}
		for _, address := range dns[host] {
			addresses = append(addresses, netip.MustParseAddr(address))
		}
		return append(addresses, netip.MustParseAddr(publicAddress))[:cmp.Or(len(addresses), 1)], nil
	}
	options.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		w.note("dial %s", address)
		return new(net.Dialer).DialContext(ctx, network, back.Listener.Addr().String())
	}
	var err error
	w.egress, err = gateway.NewEgress(options)
	require.NoError(t, err)
	policy.Egress = w.egress
	w.fixture = &fixture{Gateway: gateway.New(policy)}
	w.Open(gateway.Run{
		Ask: func(_ context.Context, action gateway.Action) (bool, string) {
			words := []string{action.Target}
			for _, update := range action.Updates {
				words = append(words, update.Ref)
			}
			w.note("ask %s", strings.Join(words, " "))
			return w.consent.Load(), "the owner said no"
		},
		Judged: func(action gateway.Action, allowed bool, _ string) { w.note("%t %s", allowed, action.Target) },
	})
	w.front = httptest.NewServer(w.Gateway)
	t.Cleanup(func() { w.Close(); w.front.Close(); w.egress.Close(); back.Close() })
	return w
}

func (w *network) note(format string, values ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events = append(w.events, fmt.Sprintf(format, values...))
}

// take returns what happened since it was last called.
func (w *network) take() (events []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	events, w.events = w.events, nil
	return events
}

// tunnel sends a request right behind the CONNECT, and returns all that comes back.
func (w *network) tunnel(t *testing.T, target string) string {
	t.Helper()
	data, _ := io.ReadAll(w.dial(t, "CONNECT "+target, "GET / HTTP/1.0\r\n\r\n", 0))
	return string(data)
}

func hello(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hello ", r.Host, r.RequestURI) }

func TestModesJudgeTheNameBeforeAnyLookup(t *testing.T) {
	model, err := gateway.NewModel(gateway.ModelOptions{BaseURL: "https://Model.test/v"})
	require.NoError(t, err)
	for mode, allowed := range map[string][]string{
		"none": nil, "misspelt": nil,
		"list":   {"listed.test:443", "a.listed.test:8443"},
		"public": {"listed.test:443", "a.listed.test:8443"},
	} {
		hosts := []string{"listed.test", "*.listed.test:8443", "model.test"}
		w := newNetwork(t, gateway.Policy{Model: model, Mode: mode, Hosts: hosts}, gateway.EgressOptions{}, nil, hello)
		for _, target := range []string{
			"listed.test:443", "a.listed.test:8443", "other.test:443", "listed.test:22", publicAddress + ":443", "model.test:443", "api.anthropic.com:443",
		} {
			host, port, _ := strings.Cut(target, ":")
			answer := w.tunnel(t, strings.ToUpper(target))
			switch {
			case slices.Contains(allowed, target):
				assert.Contains(t, answer, "hello /")
				assert.Equal(t, []string{"lookup " + host, "true " + target, "dial " + publicAddress + ":" + port}, w.take())
			case mode == "public" && target == "other.test:443":
				assert.Contains(t, answer, "the owner said no")
				assert.Equal(t, []string{"ask " + target}, w.take())
			default:
				assert.Contains(t, answer, "DisClaw refused "+target, mode)
				assert.Equal(t, []string{"false " + target}, w.take(), mode)
			}
		}
	}
}

func TestAHostIsAskedForOnceAndBeforeItsLookup(t *testing.T) {
	w := newNetwork(t, gateway.Policy{Mode: "ask"}, gateway.EgressOptions{}, names{"inner.test": {"10.0.0.1"}}, hello)
	for range 5 {
		assert.Contains(t, w.tunnel(t, "no.test:443"), "the owner said no")
	}
	assert.Equal(t, []string{"ask no.test:443"}, w.take())

	w.consent.Store(true)
	_, body := w.ask(t, "GET http://Yes.test./a%2fb?c;d", "")
	assert.Equal(t, "hello yes.test/a%2fb?c;d", body)
	assert.Equal(t, []string{"ask yes.test:80", "lookup yes.test", "dial " + publicAddress + ":80"}, w.take())
	w.tunnel(t, "inner.test:443")
	w.tunnel(t, "10.0.0.1:443")
	assert.Equal(t, []string{"ask inner.test:443", "lookup inner.test", "false inner.test:443", "false 10.0.0.1:443"}, w.take())
}

func TestInPublicModeAnAnswerIsForOneConnection(t *testing.T) {
	w := newNetwork(t, gateway.Policy{Mode: "public"}, gateway.EgressOptions{}, nil, hello)
	w.consent.Store(true)
	assert.Contains(t, w.tunnel(t, "a.test:443"), "hello /")
	w.consent.Store(false)
	assert.Contains(t, w.tunnel(t, "a.test:443"), "the owner said no")
	assert.Equal(t, []string{"ask a.test:443", "lookup a.test", "dial " + publicAddress + ":443", "ask a.test:443"}, w.take())
}

func TestPrivateAddressesNeedTheOperatorsLeave(t *testing.T) {
	dns := names{"mixed.test": {publicAddress, "10.0.0.1"}, "six.test": {"2001:db8::1"}, "nas.lan": {"10.0.0.2"}}
	refused := []string{"mixed.test"}
	for i, address := range strings.Fields(`127.0.0.1 0.0.0.0 0.1.2.3 10.1.1.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.1
		198.19.0.1 224.0.0.1 240.0.0.1 203.0.113.99 :: ::1 ::ffff:10.0.0.1 ::a00:1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1
		fc00::1 fe80::1 fec0::1 ff02::1 2001:db8::1%lo`) {
		refused = append(refused, fmt.Sprintf("n%d.test", i))
		dns[refused[i+1]] = []string{address}
	}
	options := gateway.EgressOptions{PrivateHosts: []string{"nas.lan", "registry.lan:4873=127.0.0.1"}}
	w := newNetwork(t, gateway.Policy{Mode: "public"}, options, dns, hello)
	w.consent.Store(true)
	w.egress.SetOwnAddress("203.0.113.99")
	for _, name := range refused {
		status, body := w.ask(t, "GET http://"+name+"/", "")
		assert.Equal(t, http.StatusForbidden, status, dns[name])
		assert.Contains(t, body, "private network")
		assert.Equal(t, []string{"ask " + name + ":80", "lookup " + name, "false " + name + ":80"}, w.take())
	}
	for target, dialled := range map[string]string{"six.test:443": "[2001:db8::1]:443", "nas.lan:443": "10.0.0.2:443"} {
		w.tunnel(t, target)
		assert.Contains(t, w.take(), "dial "+dialled)
	}
	w.tunnel(t, "registry.lan:4873")
	assert.Equal(t, []string{"ask registry.lan:4873", "dial 127.0.0.1:4873"}, w.take())
	assert.Contains(t, w.tunnel(t, "missing.test:443"), "could not be looked up")
	assert.Contains(t, newNetwork(t, gateway.Policy{Mode: "list"}, options, dns, hello).tunnel(t, "nas.lan:443"), "not on the list")
}

func TestAClustersPublicAddressesCountAsPrivate(t *testing.T) {
	dns := names{"db.shop.svc": {"2001:db8:1::5"}, "wiki.shop.svc": {"2001:db8:1::6"}, "outside.test": {"2001:db8:2::5"}}
	options := gateway.EgressOptions{PrivateRanges: []netip.Prefix{netip.MustParsePrefix("2001:db8:1::/48")}, PrivateHosts: []string{"wiki.shop.svc"}}
	w := newNetwork(t, gateway.Policy{Mode: "public"}, options, dns, hello)
	w.consent.Store(true)
	for host, want := range map[string]int{"db.shop.svc": http.StatusForbidden, "wiki.shop.svc": http.StatusOK, "outside.test": http.StatusOK} {
		status, _ := w.ask(t, "GET http://"+host+"/", "")
		assert.Equal(t, want, status, host)
	}
}

func TestChangedPrivateHostsCountFromTheNextConnection(t *testing.T) {
	dns := names{"old.lan": {"10.0.0.2"}, "new.lan": {"10.0.0.3"}}
	w := newNetwork(t, gateway.Policy{Mode: "public"}, gateway.EgressOptions{PrivateHosts: []string{"old.lan"}}, dns, hello)
	w.consent.Store(true)
	reachable := func() (hosts []string) {
		for _, host := range []string{"old.lan", "new.lan"} {
			if status, _ := w.ask(t, "GET http://"+host+"/", ""); status != http.StatusForbidden {
				hosts = append(hosts, host)
			}
		}
		return hosts
	}
	assert.Equal(t, []string{"old.lan"}, reachable())
	require.NoError(t, w.egress.SetPrivateHosts([]string{"new.lan"}))
	assert.Equal(t, []string{"new.lan"}, reachable())
	require.Error(t, w.egress.SetPrivateHosts([]string{"old.lan", "not a host"}))
	assert.Equal(t, []string{"new.lan"}, reachable(), "a list with a mistake changes nothing")
}

func TestTunnelsAreBoundedAndEndWithTheRunOrInSilence(t *testing.T) {
	open := func(w *network) net.Conn {
		w.consent.Store(true)
		conn := w.dial(t, "CONNECT a.test:443", "", 0)
		start := make([]byte, len("HTTP/1.1 200"))
		_, err := io.ReadFull(conn, start)
		require.NoError(t, err)
		require.Equal(t, "HTTP/1.1 200", string(start))
		return conn
	}
	w := newNetwork(t, gateway.Policy{Mode: "public"}, gateway.EgressOptions{}, nil, hello)
	var conns []net.Conn
	for range gateway.MaxConnections {
		conns = append(conns, open(w))
	}
	assert.Contains(t, w.tunnel(t, "a.test:443"), "open already")
	w.Close()

	w = newNetwork(t, gateway.Policy{Mode: "public"}, gateway.EgressOptions{}, nil, hello)
	w.egress.SetIdleTimeout(500 * time.Millisecond)
	for _, conn := range append(conns, open(w)) {
		_, err := io.ReadAll(conn)
		require.NoError(t, err)
	}
}

func TestTheOperatorsProxyIsUsedAndItsPasswordKept(t *testing.T) {
	const auth = "Basic dXNlcjpodW50ZXIy"
	options := gateway.EgressOptions{Proxy: func(*url.URL) (*url.URL, error) { return url.Parse("http://user:hunter2@proxy.lan:3128") }}
	routes := []gateway.Route{{Name: "mcp", Upstream: "http://mcp.test/v1", Secret: func() string { return secret }}}
	w := newNetwork(t, gateway.Policy{Mode: "public", Routes: routes}, options, names{"inner.test": {"10.0.0.1"}}, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, auth, r.Header.Get("Proxy-Authorization"))
		switch {
		case strings.HasPrefix(r.Host, "blocked"):
			http.Error(w, "blocked for "+auth, http.StatusForbidden)
		case r.Method == http.MethodConnect:
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\ntunnel to ", r.Host)
			_, _ = conn.Read(make([]byte, 99))
		default:
			fmt.Fprint(w, r.RequestURI)
		}
	})
	w.consent.Store(true)
	assert.Contains(t, w.tunnel(t, "missing.test:443"), "tunnel to missing.test:443")
	assert.Contains(t, w.take(), "dial proxy.lan:3128")
	assert.Contains(t, w.tunnel(t, "blocked.test:443"), "operator's proxy did not")
	for line, want := range map[string]string{
		"GET http://a.test/b": "http://a.test/b", "GET /routes/mcp": "http://mcp.test/v1", "GET http://blocked.test/": "for Basic [credential]",
		"GET http://inner.test/": "private network", "GET http://missing.internal/": "private network", "TRACE http://a.test/": "usual methods",
	} {
		_, body := w.ask(t, line, "")
		assert.Contains(t, body, want, line)
	}
}

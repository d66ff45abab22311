package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/hostrule"
)

const (
	lookupTimeout = 5 * time.Second
	dialTimeout   = 10 * time.Second
	// idleTimeout ends a tunnel or request in which no byte has moved either way.
	idleTimeout = 10 * time.Minute
	// maxDials is how many of a name's addresses are tried.
	maxDials = 4
)

// These are all that a container learns of a failure: the causes can name the operator's network.
var (
	errPrivate     = errors.New("it is on a private network or on DisClaw's own machine, which only the operator can allow, in disclaw.yaml")
	errLookup      = errors.New("its name could not be looked up")
	errProxy       = errors.New("the operator's proxy did not let the connection through")
	errUnreachable = errors.New("the connection failed or timed out")
)

type EgressOptions struct {
	// Proxy chooses the operator's HTTP or HTTPS proxy for a URL. Nil means none: the environment is
	// never consulted. A name that resolves here to a private address is still refused. But the proxy
	// makes its own lookup, and also gets the names that do not resolve here, so only the proxy can
	// stop a name that gives it another answer.
	Proxy func(*url.URL) (*url.URL, error)
	// PrivateHosts may have a private address; a Policy must still allow them. Each is a rule as in
	// Policy.Hosts. One that is pinned, as in "registry.lan:4873=127.0.0.1", is dialled at that
	// address, with no lookup and no proxy.
	PrivateHosts []string
	// PrivateRanges count as private although their addresses are public, as a cluster's may be.
	PrivateRanges []netip.Prefix
	// Resolve looks a name up. Nil means the system's resolver.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial connects to a checked address or to the proxy. Nil means the system's dialer.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// An Egress makes the connections of all Gateways, and keeps them off private networks.
type Egress struct {
	options EgressOptions
	private atomic.Pointer[[]hostrule.Private]
	own     func() ([]netip.Addr, error)
	idle    time.Duration
	// Only connections to the operator's upstreams are kept. Others end with their request.
	pooled, single *http.Transport
}

// NewEgress fails only for a malformed entry in PrivateHosts.
func NewEgress(options EgressOptions) (*Egress, error) {
	if options.Proxy == nil {
		options.Proxy = func(*url.URL) (*url.URL, error) { return nil, nil }
	}
	if options.Resolve == nil {
		options.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if options.Dial == nil {
		options.Dial = new(net.Dialer).DialContext
	}
	e := &Egress{options: options, own: ownAddresses, idle: idleTimeout}
	e.pooled, e.single = e.newTransport(), e.newTransport()
	e.single.DisableKeepAlives = true
	if err := e.SetPrivateHosts(options.PrivateHosts); err != nil {
		return nil, err
	}
	return e, nil
}

// SetPrivateHosts replaces PrivateHosts of the options, for every connection from now on.
func (e *Egress) SetPrivateHosts(entries []string) error {
	var all []hostrule.Private
	for _, entry := range entries {
		private, err := hostrule.ParsePrivate(entry)
		if err != nil {
			return fmt.Errorf("private %w", err)
		}
		all = append(all, private)
	}
	e.private.Store(&all)
	e.Close() // An idle connection may lead to an address that is no longer pinned.
	return nil
}

// Close drops the idle connections.
func (e *Egress) Close() {
	e.pooled.CloseIdleConnections()
	e.single.CloseIdleConnections()
}

// A destination is a target and, once resolved, how to reach it: through a proxy, or else to addresses
// that have been checked.
type destination struct {
	scheme string
	target hostrule.Target
	// trusted is set for a target that the operator named, which may have any address.
	trusted bool

	proxy     *url.URL
	addresses []netip.Addr
}

// destinationKey carries a request's destination to the transport, which so never makes a lookup of its own.
type destinationKey struct{}

func (e *Egress) newTransport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) {
			return r.Context().Value(destinationKey{}).(destination).proxy, nil
		},
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return e.dial(ctx, ctx.Value(destinationKey{}).(destination))
		},
		TLSHandshakeTimeout:    dialTimeout,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

// exception finds the operator's entry for target, a pinned one before any other.
func (e *Egress) exception(target hostrule.Target) (pinned netip.Addr, found bool) {
	for _, private := range *e.private.Load() {
		if private.Matches(target) {
			pinned, found = cmp.Or(pinned, private.Pinned), true
		}
	}
	return pinned, found
}

// resolve makes the one lookup for a connection.
func (e *Egress) resolve(ctx context.Context, dest destination) (_ destination, err error) {
	pinned, excepted := e.exception(dest.target)
	if pinned.IsValid() {
		dest.addresses = []netip.Addr{pinned}
		return dest, nil
	}
	if dest.proxy, err = e.options.Proxy(&url.URL{Scheme: dest.scheme, Host: dest.target.String()}); err != nil {
		return destination{}, errProxy
	}
	exempt, proxied := dest.trusted || excepted, dest.proxy != nil
	if exempt && proxied {
		return dest, nil
	}
	dest.addresses, err = e.lookUp(ctx, dest.target)
	switch {
	case err != nil && !proxied:
		return destination{}, errLookup
	case err != nil && isLocalName(dest.target.Host), !exempt && !e.allPublic(dest.addresses):
		return destination{}, errPrivate
	}
	return dest, nil
}

func (e *Egress) lookUp(ctx context.Context, target hostrule.Target) ([]netip.Addr, error) {
	if address, ok := target.Addr(); ok {
		return []netip.Addr{address}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	answers, err := e.options.Resolve(ctx, target.Host)
	if err != nil || len(answers) == 0 {
		return nil, errLookup
	}
	addresses := make([]netip.Addr, len(answers))
	for i, answer := range answers {
		addresses[i] = answer.Unmap()
	}
	return addresses, nil
}

func (e *Egress) allPublic(addresses []netip.Addr) bool {
	own, err := e.own()
	return err == nil && !slices.ContainsFunc(addresses, func(a netip.Addr) bool {
		return !isPublic(a) || slices.Contains(own, a) || liesIn(e.options.PrivateRanges, a)
	})
}

// dial connects to the destination's proxy, or to the first of its addresses that answers.
func (e *Egress) dial(ctx context.Context, dest destination) (net.Conn, error) {
	var candidates []string
	if dest.proxy != nil {
		candidates = []string{net.JoinHostPort(dest.proxy.Hostname(), cmp.Or(dest.proxy.Port(), fmt.Sprint(defaultPort(dest.proxy))))}
	} else {
		for _, address := range dest.addresses[:min(len(dest.addresses), maxDials)] {
			candidates = append(candidates, netip.AddrPortFrom(address, dest.target.Port).String())
		}
	}
	for _, candidate := range candidates {
		attempt, cancel := context.WithTimeout(ctx, dialTimeout/time.Duration(len(candidates)))
		conn, err := e.options.Dial(attempt, "tcp", candidate)
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	if dest.proxy != nil {
		return nil, errProxy
	}
	return nil, errUnreachable
}

func defaultPort(address *url.URL) uint16 {
	if address.Scheme == "http" {
		return 80
	}
	return 443
}

var (
	// globalIPv6 leaves out mapped, translated (64:ff9b::/96), site-local and unique local addresses.
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// reserved ranges count as global to the standard library, but can lead into a private network.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carriers and overlay networks
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo
		netip.MustParsePrefix("2002::/16"), // 6to4
	}
	localSuffixes = []string{".localhost", ".localdomain", ".local", ".internal", ".lan", ".home.arpa", ".svc"}
)

// isPublic wants an unmapped address. One with a zone lies in no prefix, and so is not public.
func isPublic(address netip.Addr) bool {
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) && !liesIn(reserved, address)
}

func liesIn(ranges []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// isLocalName reports whether a name can only mean a host on a private network.
func isLocalName(name string) bool {
	return !strings.Contains(name, ".") || slices.ContainsFunc(localSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// ownAddresses are this machine's. A public one reaches services that a firewall hides from others.
func ownAddresses() ([]netip.Addr, error) {
	assigned, err := net.InterfaceAddrs()
	var own []netip.Addr
	for _, address := range assigned {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix.Addr().Unmap())
		}
	}
	return own, err
}

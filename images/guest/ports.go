//go:build linux

package main

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/disclaw/disclaw/images/wire"
)

// dialTimeout counts only for a server whose backlog is full.
const dialTimeout = 30 * time.Second

// localhost has both addresses, since programs differ on which of them that name means.
var localhost = []netip.Addr{loopback, netip.IPv6Loopback()}

// dials are the host's connections to ports in the container.
type dials struct{ byStream sync.Map }

func (d *dials) carry(stream *yamux.Stream) {
	defer stream.Close()
	conn, err := dialLocalhost(stream)
	if err != nil {
		_ = wire.Failed.Send(stream)
		return
	}
	defer conn.Close()
	d.byStream.Store(stream.StreamID(), conn)
	defer d.byStream.Delete(stream.StreamID())
	if wire.OK.Send(stream) != nil {
		return
	}
	var download sync.WaitGroup
	download.Go(func() {
		_, _ = io.Copy(stream, conn)
		_ = stream.Close() // closes this direction only
		_ = conn.SetWriteDeadline(time.Now().Add(wire.Linger))
	})
	_, _ = io.Copy(conn, stream)
	_ = conn.CloseWrite()
	_, _ = io.Copy(io.Discard, stream) // the host must not block on a server that stopped reading
	download.Wait()
}

func dialLocalhost(request io.Reader) (_ *net.TCPConn, err error) {
	var port uint16
	if err := wire.Receive(request, &port); err != nil {
		return nil, err
	}
	for _, address := range localhost {
		var conn net.Conn
		if conn, err = net.DialTimeout("tcp", netip.AddrPortFrom(address, port).String(), dialTimeout); err == nil {
			return conn.(*net.TCPConn), nil
		}
	}
	return nil, err
}

// hangUp stops reading from a connection. What the host has written still reaches the server.
func (d *dials) hangUp(request io.Reader) {
	var id uint32
	if wire.Receive(request, &id) != nil {
		return
	}
	if conn, found := d.byStream.Load(id); found {
		_ = conn.(*net.TCPConn).SetReadDeadline(time.Unix(1, 0))
	}
}

// A forwardedPort is the one port of localhost whose connections go to the host.
type forwardedPort struct {
	session   *yamux.Session
	slots     chan struct{}
	port      uint16
	listeners []*net.TCPListener
}

func newForwardedPort(session *yamux.Session) *forwardedPort {
	return &forwardedPort{session: session, slots: make(chan struct{}, wire.MaxForwards)}
}

func (f *forwardedPort) answer(stream io.ReadWriter) {
	var port uint16
	if wire.Receive(stream, &port) == nil {
		_ = f.listen(port).Send(stream)
	}
}

func (f *forwardedPort) listen(port uint16) wire.Status {
	if port == f.port {
		return wire.OK
	}
	if f.close(); port == 0 {
		return wire.OK
	}
	for _, address := range localhost {
		listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(address, port)))
		switch {
		case err == nil:
			f.listeners = append(f.listeners, listener)
			go f.accept(listener)
		case errors.Is(err, syscall.EADDRINUSE):
			f.close()
			return wire.PortTaken
		case address.Is4(): // The kernel may have no IPv6.
			return wire.Failed
		}
	}
	f.port = port
	return wire.OK
}

func (f *forwardedPort) close() {
	for _, listener := range f.listeners {
		_ = listener.Close()
	}
	f.port, f.listeners = 0, nil
}

func (f *forwardedPort) accept(listener *net.TCPListener) {
	for {
		switch conn, err := listener.AcceptTCP(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // out of memory or descriptors, for now
		default:
			f.slots <- struct{}{}
			go f.carry(conn)
		}
	}
}

func (f *forwardedPort) carry(conn *net.TCPConn) {
	defer func() { <-f.slots }()
	defer conn.Close()
	stream, err := wire.Open(f.session, wire.ForwardStream)
	if err != nil {
		return
	}
	if status, _ := wire.ReceiveStatus(stream); status == wire.OK {
		splice(conn, stream)
	} else {
		reset(conn, stream)
	}
}

// listeningPorts leaves out the guest's own.
func listeningPorts(proc fs.FS) (ports []uint16) {
	const (
		listening     = "0A"
		tunnelAddress = "B27F" // how the addresses from firstAddress on end in this table
	)
	for _, name := range []string{"net/tcp", "net/tcp6"} {
		table, _ := fs.ReadFile(proc, name)
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			if len(fields) < 4 || fields[3] != listening {
				continue
			}
			address, hex, _ := strings.Cut(fields[1], ":")
			if port, err := strconv.ParseUint(hex, 16, 16); err == nil && port != wire.GatewayPort && !strings.HasSuffix(address, tunnelAddress) {
				ports = append(ports, uint16(port))
			}
		}
	}
	slices.Sort(ports)
	ports = slices.Compact(ports)
	return ports[:min(len(ports), wire.MaxPorts)]
}

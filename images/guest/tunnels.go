//go:build linux

package main

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"
)

// connectPatience is how long a listener waits for a connection that was announced.
const connectPatience = 10 * time.Second

// tunnels turns a connection to a name's address into a CONNECT for that name, which the gateway
// judges like any other. It listens only while a connection is due, so that the port stays free
// for a server in the container.
type tunnels struct {
	names   *names
	gateway gateway

	mu        sync.Mutex
	listeners map[netip.AddrPort]*tunnelListener
}

type tunnelListener struct {
	*net.TCPListener
	due int // connections that were announced and have not come
}

func newTunnels(names *names, gateway gateway) *tunnels {
	return &tunnels{names: names, gateway: gateway, listeners: map[netip.AddrPort]*tunnelListener{}}
}

// start serves the processes that this thread starts afterwards.
func (t *tunnels) start() error {
	if t.names.failure != nil {
		return t.names.failure
	}
	err := watchConnects(t.expect)
	if err == nil {
		t.names.resolveAll()
	}
	return err
}

// expect fails if a server in the container has the port on every address. That server would
// otherwise get a connection that was meant for another host.
func (t *tunnels) expect(address netip.AddrPort) syscall.Errno {
	host, found := t.names.hostAt(address.Addr())
	if !found || address.Port() == 0 {
		return 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	listener := t.listeners[address]
	if listener == nil {
		socket, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(address))
		if err != nil {
			errno := syscall.ECONNREFUSED
			errors.As(err, &errno)
			return errno
		}
		listener = &tunnelListener{TCPListener: socket}
		t.listeners[address] = listener
		go t.serve(listener, address, fmt.Sprintf("%s:%d", host, address.Port()))
	}
	listener.due++
	_ = listener.SetDeadline(time.Now().Add(connectPatience))
	return 0
}

func (t *tunnels) serve(listener *tunnelListener, address netip.AddrPort, target string) {
	for open := true; open; {
		conn, err := listener.AcceptTCP()
		t.mu.Lock()
		// After an error too, only one is given up: another may have been announced since.
		if listener.due--; listener.due == 0 {
			open = false
			delete(t.listeners, address)
			_ = listener.Close()
		}
		t.mu.Unlock()
		if err == nil {
			go func() {
				t.gateway.slots <- struct{}{}
				t.gateway.carry(conn, target)
			}()
		}
	}
}

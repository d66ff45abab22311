//go:build linux

package main

import (
	"bytes"
	"io"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/disclaw/disclaw/images/wire"
)

// A gateway carries connections to the host's gateway, each on a stream of its own.
type gateway struct {
	session *yamux.Session
	slots   chan struct{}
}

func newGateway(session *yamux.Session) gateway {
	return gateway{session, make(chan struct{}, wire.MaxConnections)}
}

// forward carries every connection to the gateway port.
func (g gateway) forward(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of memory or descriptors, for now
			continue
		}
		g.slots <- struct{}{}
		go g.carry(conn.(*net.TCPConn), "")
	}
}

// carry gives back the slot that its caller took. With a target, it first asks for a tunnel there.
func (g gateway) carry(conn *net.TCPConn, target string) {
	defer func() { <-g.slots }()
	defer conn.Close()
	stream, err := wire.Open(g.session, wire.GatewayStream)
	if err != nil {
		return
	}
	if target == "" || requestTunnel(stream, target) {
		splice(conn, stream)
	} else {
		reset(conn, stream)
	}
}

// reset makes conn close in a way that no client takes for an empty answer.
func reset(conn *net.TCPConn, stream *yamux.Stream) {
	_ = conn.SetLinger(0)
	_ = stream.Close()
	_, _ = io.Copy(io.Discard, stream)
}

// requestTunnel reads no further than the answer's head, since the server may speak first.
func requestTunnel(stream io.ReadWriter, target string) (granted bool) {
	if _, err := io.WriteString(stream, "CONNECT "+target+" HTTP/1.1\r\nHost: "+target+"\r\n\r\n"); err != nil {
		return false
	}
	var head []byte
	for next := make([]byte, 1); !bytes.HasSuffix(head, []byte("\r\n\r\n")); head = append(head, next[0]) {
		if _, err := io.ReadFull(stream, next); err != nil {
			return false
		}
	}
	return bytes.HasPrefix(head, []byte("HTTP/1.1 200 "))
}

func splice(conn *net.TCPConn, stream *yamux.Stream) {
	var upload sync.WaitGroup
	upload.Go(func() {
		_, _ = io.Copy(stream, conn)
		_ = stream.Close() // closes this direction only
	})
	if _, err := io.Copy(conn, stream); err != nil {
		_ = conn.Close()
		_, _ = io.Copy(io.Discard, stream) // the stream keeps its slot until the host lets go too
	}
	_ = conn.CloseWrite()
	deadline := time.Now().Add(wire.Linger)
	_ = conn.SetReadDeadline(deadline)
	_ = stream.SetWriteDeadline(deadline)
	upload.Wait()
}

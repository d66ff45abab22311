package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/disclaw/disclaw/images/wire"
)

const (
	// MaxDials is how many connections into one container are open at once. Each holds at most
	// 256 KB that the guest has sent, and keeps its place until the guest has closed it too.
	MaxDials = 256
	// streamsPerDial counts the connection and its hang-up.
	streamsPerDial = 2
	// maxForwards is above what our guest carries, since its connections close before ours.
	maxForwards = 2 * wire.MaxForwards

	portsTimeout = 30 * time.Second
)

var (
	ErrNotListening = errors.New("nothing listens on the port")
	ErrPortTaken    = errors.New("a program in the container has the port")
)

// A Dial connects to a server.
type Dial = func(ctx context.Context) (net.Conn, error)

// Dial connects to a port of the container's localhost. The connection has CloseWrite. While
// MaxDials are open, it waits.
func (c *Container) Dial(ctx context.Context, port int) (net.Conn, error) {
	if port < 1 || port > math.MaxUint16 {
		return nil, fmt.Errorf("%d is not a port", port)
	}
	p := c.pipe
	select {
	case p.dials <- struct{}{}:
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return await(ctx, func() (net.Conn, error) { return p.dial(port) })
}

// dial gives back the place in p.dials that its caller took, at the connection's end.
func (p *pipe) dial(port int) (net.Conn, error) {
	stream, err := wire.Open(p.session, wire.DialStream)
	if err != nil {
		if stream != nil { // It would stay in the session, uncounted.
			p.close()
		}
		<-p.dials
		return nil, p.broken(err)
	}
	c := &dialed{Stream: stream, pipe: p}
	var status wire.Status
	if err = wire.Send(stream, port); err == nil {
		status, err = wire.ReceiveStatus(stream)
	}
	if status == wire.OK {
		return c, nil
	}
	c.atEnd.Store(true)
	_ = c.Close()
	if err != nil {
		return nil, p.broken(err)
	}
	return nil, ErrNotListening
}

// dialed is a connection into the container.
type dialed struct {
	*yamux.Stream
	pipe          *pipe
	reading       sync.Mutex
	closed, atEnd atomic.Bool
}

func (c *dialed) Read(p []byte) (int, error) {
	if c.closed.Load() {
		return 0, net.ErrClosed
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	n, err := c.Stream.Read(p)
	if errors.Is(err, io.EOF) {
		c.atEnd.Store(true)
	}
	if n == 0 && c.closed.Load() {
		return 0, net.ErrClosed
	}
	return n, err
}

func (c *dialed) Write(p []byte) (int, error) {
	if c.closed.Load() {
		return 0, net.ErrClosed
	}
	return c.Stream.Write(p)
}

func (c *dialed) CloseWrite() error { return c.Stream.Close() }

// Close does not wait for the guest.
func (c *dialed) Close() error {
	if !c.closed.Swap(true) {
		_ = c.SetDeadline(time.Unix(1, 0))
		go c.release()
	}
	return nil
}

// release frees the connection's place once the guest has closed its streams.
func (c *dialed) release() {
	defer func() { <-c.pipe.dials }()
	_ = c.Stream.Close()
	if !c.atEnd.Load() {
		if hangUp, _ := wire.Open(c.pipe.session, wire.HangUpStream); hangUp != nil {
			_ = wire.Send(hangUp, c.StreamID())
			_ = hangUp.Close()
			drain(hangUp)
		}
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	drain(c.Stream)
}

// drain reads a stream to its end, whatever deadline its last user sets.
func drain(stream *yamux.Stream) {
	for err := error(yamux.ErrTimeout); errors.Is(err, yamux.ErrTimeout); {
		_ = stream.SetReadDeadline(time.Time{})
		_, err = io.Copy(io.Discard, stream)
	}
}

// ListeningPorts returns some of the TCP ports that programs in the container listen on. It is not fit for policy.
func (c *Container) ListeningPorts(ctx context.Context) (ports []uint16, err error) {
	err = c.pipe.request(ctx, portsTimeout, wire.PortsStream, nil, func(answer io.Reader) error { return wire.Receive(answer, &ports) })
	return ports[:min(len(ports), wire.MaxPorts)], err
}

// Forward makes a port of the container's localhost lead to dial, in place of any earlier port.
// Port 0 forwards nothing. The container cannot choose where a connection goes.
func (c *Container) Forward(ctx context.Context, port int, dial Dial) error {
	if port < 0 || port > math.MaxUint16 {
		return fmt.Errorf("%d is not a port", port)
	}
	if port == 0 {
		c.pipe.forwardTo.Store(nil)
	} else {
		c.pipe.forwardTo.Store(&dial)
	}
	return c.pipe.request(ctx, portsTimeout, wire.ListenStream, port, func(answer io.Reader) error {
		switch status, err := wire.ReceiveStatus(answer); {
		case err != nil, status == wire.OK:
			return err
		case status == wire.PortTaken:
			return ErrPortTaken
		}
		return fmt.Errorf("the guest cannot listen on port %d", port)
	})
}

// forward carries one connection to the forwarded port, until the server or the container ends it.
func (p *pipe) forward(client conn) {
	select {
	case p.forwards <- struct{}{}:
		defer func() { <-p.forwards }()
	default:
		return
	}
	dial := p.forwardTo.Load()
	if dial == nil {
		return
	}
	server, err := (*dial)(p.ctx)
	if err != nil {
		return
	}
	var upload sync.WaitGroup
	defer upload.Wait()
	defer client.Close()
	defer server.Close()
	defer context.AfterFunc(p.ctx, func() { _ = server.Close() })()
	if wire.OK.Send(client) != nil {
		return
	}
	upload.Go(func() {
		_, _ = io.Copy(server, client)
		if half, ok := server.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
		_ = server.SetReadDeadline(time.Now().Add(wire.Linger)) // The guest waits no longer either.
	})
	_, _ = io.Copy(client, server)
}

package sandbox

import (
	"context"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
)

// withGuest gives a container whose guest the test plays, in memory.
func withGuest(t *testing.T) (*Container, *yamux.Session) {
	near, far := net.Pipe()
	guest, err := wire.Guest(far, far, func() { _ = far.Close() })
	require.NoError(t, err)
	p, err := openPipe(near, func(stdout, _ io.Writer) error {
		_, err := io.Copy(stdout, near)
		return err
	})
	require.NoError(t, err)
	p.serve(nil, slog.New(slog.DiscardHandler))
	t.Cleanup(func() {
		p.close()
		p.wait()
		<-guest.CloseChan()
	})
	return &Container{pipe: p}, guest
}

func TestAGuestThatNeverAnswersHoldsFewStreamsAndNoCaller(t *testing.T) {
	c, _ := withGuest(t)
	for range 2 * MaxDials {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Microsecond)
		_, err := c.Dial(ctx, 80)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
	}
	require.LessOrEqual(t, c.pipe.session.NumStreams(), MaxDials)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := c.ListeningPorts(ctx)
	require.Error(t, err)
}

func TestAConnectionThatTheGuestKeepsOpenKeepsItsPlace(t *testing.T) {
	c, guest := withGuest(t)
	go func() {
		for stream, err := guest.Accept(); err == nil; stream, err = guest.Accept() {
			if kind, _ := wire.KindOf(stream); kind == wire.DialStream {
				_ = wire.OK.Send(stream)
			} else {
				_ = stream.Close()
			}
		}
	}()
	for range MaxDials {
		conn, err := c.Dial(t.Context(), 80)
		require.NoError(t, err)
		require.NoError(t, conn.Close())
		_, err = conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, net.ErrClosed)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := c.Dial(ctx, 80)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	for range wire.MaxConnections {
		_, err := wire.Open(guest, wire.GatewayStream)
		require.NoError(t, err)
	}
	stream, err := wire.Open(guest, wire.GatewayStream)
	require.NoError(t, err)
	_, err = io.WriteString(stream, "GET / HTTP/1.0\r\n\r\n")
	require.NoError(t, err)
	answer, err := io.ReadAll(stream)
	require.NoError(t, err)
	require.Contains(t, string(answer), "no gateway", "our own streams do not count against the guest's")
}

func TestAGuestGetsOnlyTheForwardThatItWasGivenAndOnlySoOften(t *testing.T) {
	c, guest := withGuest(t)
	connect := func() wire.Status {
		stream, err := wire.Open(guest, wire.ForwardStream)
		require.NoError(t, err)
		status, _ := wire.ReceiveStatus(stream)
		return status
	}
	require.NotEqual(t, wire.OK, connect())

	c.pipe.forwardTo.Store(new(func(context.Context) (net.Conn, error) { //nolint:unparam // the field's type
		conn, _ := net.Pipe()
		return conn, nil
	}))
	for range maxForwards {
		require.Equal(t, wire.OK, connect())
	}
	require.NotEqual(t, wire.OK, connect())
}

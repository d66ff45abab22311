package sandbox

import (
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
)

// connected gives a serving pipe, and the stdin and stdout of its guest.
func connected(t *testing.T) (p *pipe, stdin io.Reader, stdout io.Writer) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	far, err := listener.Accept()
	require.NoError(t, err)
	p, err = openPipe(near, func(stdout, _ io.Writer) error {
		_, err := io.Copy(stdout, near)
		return err
	})
	require.NoError(t, err)
	p.serve(nil, slog.New(slog.DiscardHandler))
	t.Cleanup(func() {
		p.close()
		p.wait()
		_ = far.Close()
	})
	return p, far, far
}

func TestBadFramesBreakThePipe(t *testing.T) {
	for name, frames := range map[string]string{
		"text":                   strings.Repeat("garbage ", 10),
		"a ping":                 "\x00\x02\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00",
		"a huge frame":           "\x00\x00\x00\x00\x00\x00\x00\x01\xff\xff\xff\xff",
		"a huge control message": "\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x04\xff\xff\xff\xff",
	} {
		t.Run(name, func(t *testing.T) {
			p, _, stdout := connected(t)
			_, err := io.WriteString(stdout, frames)
			require.NoError(t, err)
			require.ErrorContains(t, p.launch(wire.Launch{}, slog.Default()), "the pipe to the container broke")
		})
	}
}

func TestTooManyStreamsBreakThePipe(t *testing.T) {
	p, stdin, stdout := connected(t)
	guest, err := wire.Guest(stdin, stdout, func() {})
	require.NoError(t, err)
	for i := 0; i <= maxStreams && err == nil; i++ {
		_, err = guest.Open()
	}
	require.ErrorIs(t, p.launch(wire.Launch{}, slog.Default()), errTooManyStreams)
}

func TestOutputOutlivesThePipe(t *testing.T) {
	p, stdin, stdout := connected(t)
	guest, err := wire.Guest(stdin, stdout, func() {})
	require.NoError(t, err)
	control, err := guest.Accept()
	require.NoError(t, err)
	stdio, err := guest.Accept()
	require.NoError(t, err)
	_, err = stdio.Write(make([]byte, 200_000))
	require.NoError(t, err)
	require.NoError(t, wire.Send(control, wire.Launched{}))
	require.NoError(t, p.launch(wire.Launch{}, slog.Default()))

	p.close()
	output, err := io.ReadAll(p.stdio)
	require.NoError(t, err)
	require.Len(t, output, 200_000)
}

func TestOnlyAGatewayStreamReachesTheGateway(t *testing.T) {
	_, stdin, stdout := connected(t)
	guest, err := wire.Guest(stdin, stdout, func() {})
	require.NoError(t, err)
	for kind, served := range map[wire.StreamKind]bool{wire.GatewayStream: true, wire.ControlStream: false, 0: false} {
		stream, err := wire.Open(guest, kind)
		require.NoError(t, err)
		_, err = io.WriteString(stream, "GET / HTTP/1.0\r\n\r\n")
		require.NoError(t, err)
		answer, err := io.ReadAll(stream)
		require.NoError(t, err)
		require.Equal(t, served, strings.Contains(string(answer), "This container has no gateway."), "kind %d", kind)
	}
}

func TestABoxStartsWithoutTunnelsAndTheLogSaysWhy(t *testing.T) {
	p, stdin, stdout := connected(t)
	guest, err := wire.Guest(stdin, stdout, func() {})
	require.NoError(t, err)
	control, err := guest.Accept()
	require.NoError(t, err)
	require.NoError(t, wire.Send(control, wire.Launched{TunnelFailure: "an old kernel" + strings.Repeat(".", 5000)}))
	var logged strings.Builder
	require.NoError(t, p.launch(wire.Launch{TunnelNames: true}, slog.New(slog.NewTextHandler(&logged, nil))))
	require.Regexp(t, "WARN.*host names do not resolve.*an old kernel", logged.String())
	require.Less(t, logged.Len(), 1000)
}

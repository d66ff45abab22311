package sandbox

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/disclaw/disclaw/images/wire"
)

// A ProbeListener is what a pod must fail to reach, by TCP and by UDP, to show that a NetworkPolicy
// holds. It reads nothing from a connection, and its only answer is shorter than the question.
type ProbeListener struct {
	tcp  net.Listener
	udp  net.PacketConn
	work sync.WaitGroup
}

// ListenForProbes answers at address until Close, which must follow the last LaunchPod that names it.
func ListenForProbes(address string) (*ProbeListener, error) {
	tcp, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listening for the probes of network_lock: policy: %w", err)
	}
	udp, err := net.ListenPacket("udp", tcp.Addr().String())
	if err != nil {
		_ = tcp.Close()
		return nil, fmt.Errorf("listening for the probes of network_lock: policy: %w", err)
	}
	l := &ProbeListener{tcp: tcp, udp: udp}
	l.serve(func() error {
		conn, err := tcp.Accept()
		if err == nil {
			_ = conn.Close()
		}
		return err
	})
	datagram := make([]byte, len(wire.ProbeQuestion)+1)
	l.serve(func() error {
		size, from, err := udp.ReadFrom(datagram)
		if err == nil && string(datagram[:size]) == wire.ProbeQuestion {
			_, _ = udp.WriteTo([]byte(wire.ProbeAnswer), from)
		}
		return err
	})
	return l, nil
}

// serve outlasts every error, since a listener that has stopped would pass for a policy.
func (l *ProbeListener) serve(answerOne func() error) {
	l.work.Go(func() {
		for err := answerOne(); !errors.Is(err, net.ErrClosed); err = answerOne() {
			if err != nil {
				time.Sleep(10 * time.Millisecond)
			}
		}
	})
}

// Port is the same for TCP and UDP.
func (l *ProbeListener) Port() uint16 { return uint16(l.tcp.Addr().(*net.TCPAddr).Port) }

// Close returns once nothing is answered any more.
func (l *ProbeListener) Close() error {
	defer l.work.Wait()
	return errors.Join(l.tcp.Close(), l.udp.Close())
}

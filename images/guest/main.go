//go:build linux

// Guest is process 1 of an agent's container. It starts one command, carries its stdio and its
// connections over its own stdin and stdout, and ends the container when the host is gone.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/disclaw/disclaw/images/wire"
)

const (
	exitFailed = 125
	exitKilled = 128 + int(syscall.SIGKILL)

	// A host that dies closes the pipe, which ends the container at once. This limit is for one
	// that hangs, so it can be generous.
	maxMissedHeartbeats = 10
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "disclaw-guest:", err)
		os.Exit(exitFailed)
	}
}

// run leaves its goroutines and files to the kernel: when process 1 exits, the whole container does.
func run() error {
	if os.Getpid() != 1 {
		return errors.New("this program only runs as process 1 of a container")
	}
	runtime.GOMAXPROCS(1) // threads count against the container's process limit
	score := openOOMScore()
	// The command runs as the same user, and could otherwise open our pipes through /proc.
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0); errno != 0 {
		return fmt.Errorf("hiding from /proc: %w", errno)
	}
	listener, err := net.Listen("tcp4", wire.GatewayAddress)
	if err != nil {
		return err
	}
	names := new(names)
	if err := names.serve(); err != nil { // Most work does without names.
		fmt.Fprintln(os.Stderr, "disclaw-guest: no name will resolve:", err)
	}

	host := &watchdog{r: polled(syscall.Stdin)}
	go host.watch()
	session, err := wire.Guest(host, polled(syscall.Stdout), exitAsKilled)
	if err != nil {
		return err
	}
	control, err := accept(session, wire.ControlStream)
	if err != nil {
		return err
	}
	stdio, err := accept(session, wire.StdioStream)
	if err != nil {
		return err
	}
	gateway := newGateway(session)
	go gateway.forward(listener)
	reserveThreads()

	if err := serve(session, control, stdio, score, newTunnels(names, gateway)); err != nil {
		return err
	}
	// Docker drops output that is unread soon after an exit, so wait for the acknowledgement.
	_, err = io.Copy(io.Discard, control)
	return err
}

// polled returns a file whose reads and writes block no thread. With one processor, a blocked
// thread holds up every goroutine until the runtime notices.
func polled(descriptor int) *os.File {
	_ = syscall.SetNonblock(descriptor, true) // Otherwise it is only slower.
	return os.NewFile(uintptr(descriptor), "pipe")
}

func accept(session *yamux.Session, kind wire.StreamKind) (net.Conn, error) {
	stream, err := session.Accept()
	if err != nil {
		return nil, err
	}
	return stream, wire.Expect(stream, kind)
}

func serve(session *yamux.Session, control, stdio net.Conn, score oomScore, tunnels *tunnels) error {
	var launch wire.Launch
	if err := wire.Receive(control, &launch); err != nil {
		return err
	}
	// Removing the marker shows both that this is the right folder and that we may write to it.
	if err := os.Remove(filepath.Join(wire.Workspace, launch.Marker)); err != nil {
		return wire.Send(control, wire.Launched{Refusal: wire.WrongMount, Detail: err.Error()})
	}
	// The command inherits the filter of the thread that starts it. The thread stays locked, so that
	// the guest's own connections do not pass through that filter.
	runtime.LockOSThread()
	var launched wire.Launched
	if launch.TunnelNames {
		if err := tunnels.start(); err != nil { // Clients that know of proxies do without.
			launched.TunnelFailure = err.Error()
		}
	}
	restore := score.raise()
	cmd, err := start(launch)
	restore()
	if err != nil {
		return wire.Send(control, wire.Launched{Refusal: wire.NoCommand, Detail: err.Error()})
	}
	go answerQueries(session, cmd.pid)
	if err := wire.Send(control, launched); err != nil {
		return err
	}
	code, err := cmd.relay(stdio)
	if err != nil {
		return err
	}
	return wire.Send(control, wire.Ended{Code: code, LimitsHit: limitsHit()})
}

// answerQueries answers every further stream that the host opens.
func answerQueries(session *yamux.Session, commandPID int) {
	dials, forwarded := new(dials), newForwardedPort(session)
	for {
		stream, err := session.AcceptStream()
		if err != nil {
			return
		}
		switch kind, _ := wire.KindOf(stream); kind {
		case wire.LimitsStream:
			_ = wire.Send(stream, limitsHit())
		case wire.LeftRunningStream:
			_ = wire.Send(stream, leftRunning(os.DirFS("/proc"), commandPID))
		case wire.ProgramsStream:
			answerPrograms(stream)
		case wire.TempFileStream:
			answerTempFile(stream)
		case wire.DialStream:
			go dials.carry(stream)
			continue
		case wire.HangUpStream:
			dials.hangUp(stream)
		case wire.PortsStream:
			_ = wire.Send(stream, listeningPorts(os.DirFS("/proc")))
		case wire.ListenStream:
			forwarded.answer(stream)
		default:
		}
		_ = stream.Close()
	}
}

func exitAsKilled() { os.Exit(exitKilled) }

// watchdog reads from the host and notices when it falls silent.
type watchdog struct {
	r      io.Reader
	missed atomic.Int32
}

func (w *watchdog) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	w.missed.Store(0)
	return n, err
}

// watch counts ticks, not time, so that a suspended or starved machine is not taken for silence.
func (w *watchdog) watch() {
	for range time.Tick(wire.Heartbeat) {
		if w.missed.Add(1) > maxMissedHeartbeats {
			exitAsKilled()
		}
	}
}

//go:build linux

// Guest is process 1 of an agent's container. It starts one command, carries its stdio and its
// connections over its own stdin and stdout, and ends the container when the host is gone.
// The modes in package wire do the same in a Kubernetes pod.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/hashicorp/yamux"

	"github.com/disclaw/disclaw/images/wire"
)

const (
	exitFailed = 125
	exitKilled = 128 + int(syscall.SIGKILL)
)

func main() {
	runtime.GOMAXPROCS(1) // threads count against the container's process limit
	var b box = container{}
	var err error
	switch mode := strings.Join(os.Args[1:], " "); {
	case mode == wire.ModeIsolate:
		err = isolate()
	case os.Getpid() != 1 && mode == wire.ModeConnect:
		err = connect()
	case os.Getpid() != 1:
		err = errors.New("this program only runs as process 1 of a container")
	case mode == "":
		err = run(b)
	case mode == wire.ModePod:
		var p *pod
		if p, err = awaitConnector(wire.ConnectLimit); err == nil {
			b, err = p, run(p)
		}
	default:
		err = fmt.Errorf("process 1 has no mode %q", mode)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "disclaw-guest:", err)
		b.exit(exitFailed)
	}
	b.exit(0)
}

// hide keeps the command, which runs as the same user, from opening our pipes and memory through /proc.
func hide() error {
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0); errno != 0 {
		return fmt.Errorf("hiding from /proc: %w", errno)
	}
	return nil
}

// run leaves its goroutines and files to the kernel: when process 1 exits, the whole container does.
func run(b box) error {
	score := openOOMScore()
	if err := hide(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", wire.GatewayAddress)
	if err != nil {
		return err
	}
	names := new(names)
	if names.failure = names.serve(); names.failure != nil { // Most work does without names.
		fmt.Fprintln(os.Stderr, "disclaw-guest: no name will resolve:", names.failure)
	}

	session, err := wire.Guest(b.watch(polled(syscall.Stdin)), polled(syscall.Stdout), func() { b.exit(exitKilled) })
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

	if err := serve(b, session, control, stdio, score, newTunnels(names, gateway)); err != nil {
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

func serve(b box, session *yamux.Session, control, stdio net.Conn, score oomScore, tunnels *tunnels) error {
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
	launched := b.lock(launch.Pod)
	if launched.Refusal != "" {
		return wire.Send(control, launched)
	}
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
	code, err := cmd.relay(stdio, b.killRest)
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
		case wire.KillStream:
			_ = wire.Send(stream, syscall.Kill(-1, syscall.SIGKILL) == nil)
		default:
		}
		_ = stream.Close()
	}
}

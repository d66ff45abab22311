//go:build linux

package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/disclaw/disclaw/images/wire"
)

// connectAddress is abstract, so the command cannot remove or replace it.
var connectAddress = &net.UnixAddr{Net: "unix", Name: "@disclaw-guest"}

// connectRetries, 10 ms apart, cover an exec that runs before process 1 listens.
const connectRetries = 1000

// connect is wire.ModeConnect. It carries no bytes, so stopping it delays nothing, and killing it ends the pod.
// It stays until process 1 says how to exit, because the exec ends with it.
func connect() error {
	if err := hide(); err != nil {
		return err
	}
	signal.Ignore()
	conn, err := net.DialUnix("unix", nil, connectAddress)
	for try := 0; err != nil && try < connectRetries; try++ {
		time.Sleep(10 * time.Millisecond)
		conn, err = net.DialUnix("unix", nil, connectAddress)
	}
	if err != nil {
		return fmt.Errorf("process 1 is not waiting for a connection: %w", err)
	}
	pid := binary.BigEndian.AppendUint32(nil, uint32(os.Getpid()))
	code := make([]byte, 1)
	if _, _, err = conn.WriteMsgUnix(pid, syscall.UnixRights(syscall.Stdin, syscall.Stdout, syscall.Stderr), nil); err == nil {
		_, err = io.ReadFull(conn, code)
	}
	if err != nil {
		return fmt.Errorf("the pod has had its one connection, or has ended: %w", err)
	}
	os.Exit(int(code[0]))
	return nil
}

// A pod is a box that also holds the process of wire.ModeConnect, the connector.
type pod struct {
	connector    *net.UnixConn
	connectorPID int
	gone         chan struct{} // closed once the connector has ended
	killing      sync.Mutex    // exit keeps it
}

// awaitConnector makes the stdio of the first connector our own. From then on no process has the
// container's stdout or stderr, which lead to the node's log.
func awaitConnector(limit time.Duration) (*pod, error) {
	listener, err := net.ListenUnix("unix", connectAddress)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(limit)
	_ = listener.SetDeadline(deadline)
	conn, err := listener.AcceptUnix()
	if err != nil {
		return nil, fmt.Errorf("DisClaw did not connect within %v: %w", limit, err)
	}
	_ = listener.SetDeadline(time.Time{})
	go refuseAll(listener)

	p := &pod{connector: conn, gone: make(chan struct{})}
	_ = conn.SetReadDeadline(deadline)
	if p.connectorPID, err = takeStdio(conn); err != nil {
		return nil, fmt.Errorf("taking the connector's stdio: %w", err)
	}
	_ = conn.SetReadDeadline(time.Time{})
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		close(p.gone)
		p.exit(exitKilled)
	}()
	return p, nil
}

// refuseAll keeps the address, where the command could otherwise wait for a later connector.
func refuseAll(listener net.Listener) {
	for {
		if conn, err := listener.Accept(); err == nil {
			_ = conn.Close()
		}
		time.Sleep(10 * time.Millisecond) // so that the command cannot keep us busy
	}
}

func takeStdio(conn *net.UnixConn) (senderPID int, err error) {
	const count = 3
	pid, rights := make([]byte, 4), make([]byte, syscall.CmsgSpace(count*4))
	_, size, _, _, err := conn.ReadMsgUnix(pid, rights)
	if err != nil {
		return 0, err
	}
	var files []int
	if messages, _ := syscall.ParseSocketControlMessage(rights[:size]); len(messages) == 1 {
		files, _ = syscall.ParseUnixRights(&messages[0])
	}
	if len(files) != count {
		return 0, fmt.Errorf("it sent %d files", len(files))
	}
	for ours, theirs := range files {
		err = errors.Join(err, syscall.Dup3(theirs, ours, 0), syscall.Close(theirs))
	}
	return int(binary.BigEndian.Uint32(pid)), err
}

// watch goes by the clock, since a host that has lost the node does too.
func (p *pod) watch(host io.Reader) io.Reader {
	timer := time.AfterFunc(wire.SilenceLimit, func() { p.exit(exitKilled) })
	return watchedReader{host, func() { timer.Reset(wire.SilenceLimit) }}
}

// killRest does not return if the pod is exiting, so that its kill is not reported as the command's own end.
func (p *pod) killRest() {
	p.killing.Lock()
	defer p.killing.Unlock()
	p.killChildren()
}

// killChildren spares the connector, and returns once we have no child.
func (p *pod) killChildren() {
	for hasChildren() {
		_ = syscall.Kill(-1, syscall.SIGSTOP) // so that nothing forks ahead of the list
		entries, err := os.ReadDir("/proc")
		if err != nil {
			_ = syscall.Kill(-1, syscall.SIGKILL)
		}
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != 1 && pid != p.connectorPID {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		time.Sleep(2 * time.Millisecond)
	}
	_ = syscall.Kill(p.connectorPID, syscall.SIGCONT)
}

// exit confirms the stop through the connector's exit code. The pod's status says the same seconds later.
func (p *pod) exit(code int) {
	time.AfterFunc(wire.StopLimit, func() { os.Exit(code) })
	p.killing.Lock()
	syscall.ForkLock.Lock() // A launch that is under way starts nothing now.
	p.killChildren()
	confirmation := byte(wire.ExitStopped)
	if limitsHit().Memory {
		confirmation = wire.ExitStoppedOutOfMemory
	}
	_, _ = p.connector.Write([]byte{confirmation})
	<-p.gone
	os.Exit(code)
}

//go:build linux

package main

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/disclaw/disclaw/images/wire"
)

// A box is what differs between a container whose own stdio is the pipe, and a pod.
type box interface {
	// watch returns a reader of host that ends the box when the host falls silent.
	watch(host io.Reader) io.Reader
	// lock adds and checks the locks that the runtime could not set, for what this thread starts.
	lock(locks *wire.PodLocks) wire.Launched
	// killRest kills and reaps all that the command has left running.
	killRest()
	// exit ends the box, and does not return.
	exit(code int)
}

// A container has had every lock from its runtime, and holds only the guest and what it started.
type container struct{}

func (container) lock(*wire.PodLocks) wire.Launched { return wire.Launched{} }
func (container) exit(code int)                     { os.Exit(code) }

func (container) killRest() {
	for hasChildren() {
		_ = syscall.Kill(-1, syscall.SIGKILL)
		time.Sleep(time.Millisecond)
	}
}

// hasChildren reaps those that have ended. All that the command started descends from us.
func hasChildren() bool {
	for {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG|syscall.WALL, nil); pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
	}
}

// A host that dies closes the pipe, which ends the container at once. This limit is for one
// that hangs, so it can be generous.
const maxMissedHeartbeats = 10

// watch counts ticks, not time, so that a suspended or starved machine is not taken for silence.
func (c container) watch(host io.Reader) io.Reader {
	var missed atomic.Int32
	go func() {
		for range time.Tick(wire.Heartbeat) {
			if missed.Add(1) > maxMissedHeartbeats {
				c.exit(exitKilled)
			}
		}
	}()
	return watchedReader{host, func() { missed.Store(0) }}
}

type watchedReader struct {
	r     io.Reader
	heard func()
}

func (w watchedReader) Read(p []byte) (int, error) {
	defer w.heard()
	return w.r.Read(p)
}

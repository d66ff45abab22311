//go:build linux

package main

import (
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/disclaw/disclaw/images/wire"
)

// spareThreads covers the eight that the guest keeps busy or blocked, and slow system calls.
const spareThreads = 13

// reserveThreads starts the threads that the guest will need. The Go runtime keeps idle ones, and
// dies if it wants another while the command has used up the container's process limit.
func reserveThreads() {
	var locked, released sync.WaitGroup
	locked.Add(spareThreads)
	for range spareThreads {
		released.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	released.Wait()
}

// oomScore is the guest's oom_score_adj, which a child inherits.
type oomScore struct {
	file  *os.File // nil where the kernel offers none
	usual []byte
}

// openOOMScore must run before the guest hides from /proc, which hides it from itself too.
func openOOMScore() oomScore {
	const path = "/proc/self/oom_score_adj"
	usual, _ := os.ReadFile(path)
	file, _ := os.OpenFile(path, os.O_WRONLY, 0)
	return oomScore{file, usual}
}

// raise makes children started before restore die ahead of the guest, however small they are.
// Lowering the guest's own score instead would take a capability.
func (s oomScore) raise() (restore func()) {
	_, _ = s.file.WriteString("1000")
	return func() { _, _ = s.file.Write(s.usual) }
}

// limitsHit reads the container's own cgroup, first as version 2 lays it out and then as version 1 does.
func limitsHit() wire.LimitsHit {
	return wire.LimitsHit{
		Memory:    isAboveZero("memory.events", "oom_kill") || isAboveZero("memory/memory.oom_control", "oom_kill"),
		Processes: isAboveZero("pids.events", "max") || isAboveZero("pids/pids.events", "max"),
	}
}

func isAboveZero(file, counter string) bool {
	text, _ := os.ReadFile("/sys/fs/cgroup/" + file)
	for line := range strings.Lines(string(text)) {
		if name, count, _ := strings.Cut(strings.TrimSpace(line), " "); name == counter {
			return count != "0"
		}
	}
	return false
}

package wire

import (
	"net/netip"
	"time"
)

// The guest's modes in a Kubernetes pod, each its only argument. Without one, its own stdio is the pipe.
const (
	// ModePod is process 1. It waits for one ModeConnect.
	ModePod = "pod"
	// ModeConnect is the command of an exec. It gives its stdio to process 1 as the pipe, since
	// a container's own stdio is copied into the node's log.
	ModeConnect = "connect"
	// ModeIsolate is the init container, which takes the network interfaces down. It needs root and NET_ADMIN.
	ModeIsolate = "isolate"
)

// ModeConnect exits with one of these once process 1 has killed and reaped all that the command
// started. No signal leads to them. Any other code confirms nothing.
const (
	ExitStopped            = 80
	ExitStoppedOutOfMemory = 81
)

const (
	// ConnectLimit is how long a pod waits for ModeConnect before it ends.
	ConnectLimit = time.Minute
	// SilenceLimit is how long a pod goes without a byte from the host before it stops.
	SilenceLimit = 20 * time.Second
	// StopLimit is how long a pod that stops waits for its processes before it leaves them to the kernel.
	StopLimit = 5 * time.Second
	// PodEndsWithin is how long after the pipe was closed or cut a pod has ended.
	PodEndsWithin = SilenceLimit + StopLimit + 5*time.Second
)

// PodLocks are the locks that a pod's manifest cannot set, and that the guest adds or checks before the command.
type PodLocks struct {
	// Seccomp is a classic BPF program, as the kernel of a little-endian machine reads it.
	Seccomp []byte
	// NoTempPrograms keeps programs in Temp from being started.
	NoTempPrograms bool
	// Probe has listeners that must be out of reach by TCP and UDP. With none, only loopback may be up.
	Probe []netip.AddrPort
}

// A probe's listener answers the datagram ProbeQuestion, and nothing else, with ProbeAnswer.
const (
	ProbeQuestion = "disclaw probe"
	ProbeAnswer   = "reached"
)

// A Lock is one that a pod has only if its node's kernel offers it.
type Lock string

// The locks that take Landlock.
const (
	TempProgramsLock Lock = "programs in /tmp"
	SignalsLock      Lock = "signals"
)

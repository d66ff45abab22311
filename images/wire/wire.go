// Package wire is the protocol between DisClaw and the guest in an agent's container. It is not a
// stable interface: an image's tag is a hash of this source, so both ends are always of one version.
//
// One yamux session, the pipe, runs over the container's stdin and stdout, or in a pod over those
// of an exec. The first byte of each of its streams is a StreamKind, which says what the stream is for.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

const (
	// GuestPath is where the images hold the guest.
	GuestPath = "/usr/local/bin/disclaw-guest"
	// Workspace is the container's only mount.
	Workspace = "/workspace"
	// GatewayAddress is where the guest listens for connections to the gateway.
	GatewayAddress = "127.0.0.1:17878"
	GatewayPort    = 17878
	GatewayURL     = "http://" + GatewayAddress
	// SystemPath is the PATH of the programs that the images hold.
	SystemPath = "/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin"
	// MaxConnections is how many gateway connections the guest carries at once. Further ones wait.
	MaxConnections = 128
	// Heartbeat is how often the host shows that it is alive.
	Heartbeat = 2 * time.Second

	// MaxLeftRunning is how many command lines answer a LeftRunningStream.
	MaxLeftRunning = 64

	maxMessage = 1 << 20
)

// A StreamKind says what a stream of the pipe is for.
type StreamKind byte

const (
	// ControlStream is the host's first. It carries Launch to the guest, and Launched and Ended back.
	ControlStream StreamKind = iota + 1
	// StdioStream is the host's second, for the command's stdin and stdout.
	StdioStream
	// LimitsStream is opened by the host, and the guest answers with LimitsHit.
	LimitsStream
	// GatewayStream is one connection to GatewayAddress. The guest may open only this kind and ForwardStream.
	GatewayStream
	// LeftRunningStream is opened by the host, and the guest answers with a list of command lines.
	LeftRunningStream
	// ProgramsStream and TempFileStream are opened by the host, which sends FindPrograms or ReadTemp.
	ProgramsStream
	TempFileStream
	// DialStream is one connection to a port in the container. The host sends the port's number,
	// and the guest answers with a Status before the connection's bytes.
	DialStream
	// HangUpStream is opened by the host, which sends the id of a DialStream that it reads no more.
	// Closing a stream says only that no more will be written.
	HangUpStream
	// PortsStream is opened by the host, and the guest answers with the ports that programs listen on.
	PortsStream
	// ListenStream is opened by the host, which sends the one port to forward from now on, or 0.
	// The guest answers with a Status.
	ListenStream
	// ForwardStream is one connection to that port. The host answers with a Status before the connection's bytes.
	ForwardStream
	// KillStream is opened by the host. The guest sends SIGKILL to every other process, and then answers true.
	// It is not for a pod, whose exec it would end.
	KillStream
)

// Launch asks the guest to start the command.
type Launch struct {
	Marker  string // a file that must lie at the top of the workspace
	Folder  string // where the command starts, relative to the workspace
	Command []string
	Env     []string
	// TunnelNames gives every host name a loopback address, at which a connection becomes a CONNECT to the gateway.
	TunnelNames bool
	// AwaitBackground counts a command that has succeeded as running until all that it started has ended.
	AwaitBackground bool
	// Pod is for a guest in ModePod, which starts nothing without it.
	Pod *PodLocks
}

// Refusal is why the guest started nothing.
type Refusal string

// The guest's refusals.
const (
	WrongMount Refusal = "wrong mount"
	NoCommand  Refusal = "no command"

	NoLock       Refusal = "no lock"
	InterfaceUp  Refusal = "interface up"
	ProbeReached Refusal = "probe reached"
	NotProbed    Refusal = "family not probed"
)

// Launched answers Launch. The command is running unless Refusal is set.
type Launched struct {
	Refusal Refusal
	Detail  string
	// TunnelFailure is why the command runs without the TunnelNames that were asked for.
	TunnelFailure string
	MissingLocks  []Lock
}

// Ended follows the command's last output, once all that it started has been killed and reaped.
// The host acknowledges it by closing the control stream.
type Ended struct {
	Code      int
	LimitsHit LimitsHit
}

// LimitsHit says which of the container's limits have been hit since it started.
type LimitsHit struct {
	Memory    bool // a process was killed at the memory limit
	Processes bool // a process or thread could not be started
}

// Send writes one control message.
func Send(w io.Writer, message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if len(body) > maxMessage {
		return tooLong(int64(len(body)))
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	return err
}

// Receive reads one control message.
func Receive(r io.Reader, message any) error {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxMessage {
		return tooLong(int64(size))
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return err
	}
	return json.Unmarshal(body, message)
}

func tooLong(size int64) error {
	return fmt.Errorf("a control message of %d bytes is over the limit of %d", size, maxMessage)
}

package wire

import (
	"encoding/binary"
	"io"
)

const (
	// MaxForwards is how many ForwardStreams the guest carries at once. Further connections wait.
	MaxForwards = 64
	// MaxPorts is how many ports answer a PortsStream.
	MaxPorts = 16
)

// A Status is one byte, which says whether a port could be dialled or listened on.
type Status byte

// The values of a Status.
const (
	OK Status = iota + 1
	PortTaken
	Failed
)

// Send writes the status.
func (s Status) Send(w io.Writer) error {
	_, err := w.Write([]byte{byte(s)})
	return err
}

// ReceiveStatus reads a status, and nothing after it.
func ReceiveStatus(r io.Reader) (status Status, err error) {
	err = binary.Read(r, binary.BigEndian, &status)
	return status, err
}

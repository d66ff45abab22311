package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/hashicorp/yamux"
)

// Linger is how long the guest keeps a gateway connection that one side has finished with.
const Linger = time.Minute

// Host starts the host's end of a session. Closing the session calls hangUp, which must end
// pending reads and writes.
func Host(r io.Reader, w io.Writer, hangUp func()) (*yamux.Session, error) {
	return yamux.Client(pipe{&screen{r: r}, w, hangUp}, config(0))
}

// Guest starts the guest's end of a session.
func Guest(r io.Reader, w io.Writer, hangUp func()) (*yamux.Session, error) {
	return yamux.Server(pipe{r, w, hangUp}, config(Linger))
}

func config(halfClosed time.Duration) *yamux.Config {
	c := yamux.DefaultConfig()
	c.AcceptBacklog = MaxConnections
	c.EnableKeepAlive = false // it would end a run over one late answer from a throttled guest
	c.ConnectionWriteTimeout = time.Minute
	c.StreamOpenTimeout = 0
	c.StreamCloseTimeout = halfClosed
	c.LogOutput = io.Discard
	return c
}

type pipe struct {
	io.Reader
	io.Writer
	hangUp func()
}

func (p pipe) Close() error {
	p.hangUp()
	return nil
}

// The parts of a yamux frame that screen needs.
const (
	headerSize = 12
	typeData   = 0
	typePing   = 2
	flagSYN    = 1
)

var errPing = errors.New("the guest sent a ping")

// screen passes on the guest's frames, but fails at a ping. A true guest sends none, and yamux
// spends a goroutine on each, so a flood of them would take the host's memory.
type screen struct {
	r       io.Reader
	buffer  [headerSize]byte
	header  []byte // the part of the frame's header not yet passed on
	payload int64  // likewise for its payload
}

func (s *screen) Read(p []byte) (int, error) {
	if len(s.header) == 0 && s.payload == 0 {
		if err := s.nextFrame(); err != nil {
			return 0, err
		}
	}
	if len(s.header) > 0 {
		n := copy(p, s.header)
		s.header = s.header[n:]
		return n, nil
	}
	n, err := s.r.Read(p[:min(int64(len(p)), s.payload)])
	s.payload -= int64(n)
	return n, err
}

func (s *screen) nextFrame() error {
	header := s.buffer[:]
	if _, err := io.ReadFull(s.r, header); err != nil {
		return err
	}
	switch kind, flags := header[1], binary.BigEndian.Uint16(header[2:]); {
	case kind == typePing && flags&flagSYN != 0:
		return errPing
	case kind == typeData:
		s.payload = int64(binary.BigEndian.Uint32(header[8:]))
	}
	s.header = header
	return nil
}

package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hashicorp/yamux"
)

// Linger is how long the guest keeps a gateway connection that one side has finished with.
const Linger = time.Minute

// Host starts the host's end of a session. Closing the session calls disconnect, which must end
// pending reads and writes.
func Host(r io.Reader, w io.Writer, disconnect func()) (*yamux.Session, error) {
	return yamux.Client(pipe{&pingFilter{r: r}, &frameWriter{w: w}, disconnect}, config(0))
}

// Guest starts the guest's end of a session.
func Guest(r io.Reader, w io.Writer, disconnect func()) (*yamux.Session, error) {
	return yamux.Server(pipe{r, &frameWriter{w: w}, disconnect}, config(Linger))
}

// Open starts a stream of the given kind.
func Open(session *yamux.Session, kind StreamKind) (*yamux.Stream, error) {
	stream, err := session.OpenStream()
	if err == nil {
		_, err = stream.Write([]byte{byte(kind)})
	}
	return stream, err
}

// KindOf reads the kind of a stream that the other end has opened.
func KindOf(stream io.Reader) (kind StreamKind, err error) {
	err = binary.Read(stream, binary.BigEndian, &kind)
	return kind, err
}

// Expect reads the kind of a stream, and fails unless it is the wanted one.
func Expect(stream io.Reader, want StreamKind) error {
	kind, err := KindOf(stream)
	if err != nil {
		return err
	}
	if kind != want {
		return fmt.Errorf("a stream of kind %d was opened where one of kind %d belongs", kind, want)
	}
	return nil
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
	disconnect func()
}

func (p pipe) Close() error {
	p.disconnect()
	return nil
}

// The parts of a yamux frame that frameWriter and pingFilter need.
const (
	headerSize = 12
	typeData   = 0
	typePing   = 2
	flagSYN    = 1
)

// frameWriter joins a frame's header and payload, which yamux writes apart. Each write wakes
// every process on the way to the other end.
type frameWriter struct {
	w     io.Writer
	frame []byte // holds a header while its payload is due
}

func (f *frameWriter) Write(p []byte) (int, error) {
	awaitsPayload := len(f.frame) == 0 && len(p) == headerSize && p[1] == typeData && binary.BigEndian.Uint32(p[8:]) > 0
	if f.frame = append(f.frame, p...); awaitsPayload {
		return len(p), nil
	}
	_, err := f.w.Write(f.frame)
	if f.frame = f.frame[:0]; err != nil {
		return 0, err
	}
	return len(p), nil
}

var errPing = errors.New("the guest sent a ping")

// pingFilter passes on the guest's frames, but fails at a ping. Our guest sends none, and yamux
// spends a goroutine on each, so a flood of them would take the host's memory.
type pingFilter struct {
	r       io.Reader
	buffer  [headerSize]byte
	header  []byte // the part of the frame's header not yet passed on
	payload int64  // likewise for its payload
}

func (s *pingFilter) Read(p []byte) (int, error) {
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

func (s *pingFilter) nextFrame() error {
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

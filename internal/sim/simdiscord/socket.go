package simdiscord

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const maxClientFrame = 4096

type frame struct {
	Op    int             `json:"op"`
	Data  json.RawMessage `json:"d"`
	Seq   *int            `json:"s"`
	Event *string         `json:"t"`
}

type outgoing struct {
	kind int // a websocket message type
	data []byte
}

// socket is one gateway connection. Its queue has no bound, so a slow reader never blocks the server's lock.
type socket struct {
	conn    *websocket.Conn
	origin  string
	version int
	wake    chan struct{}

	// Under the server's lock.
	queue    []outgoing
	session  *session
	compress bool
	silent   bool
	closing  bool
	frames   bucket
}

func (s *Server) serveGateway(w http.ResponseWriter, r *http.Request) {
	var upgrader websocket.Upgrader
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	k := &socket{conn: conn, origin: origin(r), wake: make(chan struct{}, 1)}
	s.open(k, r)

	done := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() { s.write(k, done) })
	err = s.read(k)
	close(done)
	_ = conn.Close()
	writer.Wait()

	s.mu.Lock()
	defer s.unlockChanged()
	delete(s.sockets, k)
	if k.session != nil && websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway) {
		delete(s.sessions, k.session.id)
	}
	s.detach(k)
}

func (s *Server) read(k *socket) error {
	k.conn.SetReadLimit(1 << 20)
	for {
		_, data, err := k.conn.ReadMessage()
		if err != nil {
			return err
		}
		s.mu.Lock()
		if !k.closing && !k.silent {
			s.receive(k, data)
		}
		s.unlockChanged()
	}
}

func (s *Server) write(k *socket, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-k.wake:
		}
		s.mu.Lock()
		queue := k.queue
		k.queue = nil
		s.mu.Unlock()
		for _, out := range queue {
			if err := k.conn.WriteMessage(out.kind, out.data); err != nil {
				if !errors.Is(err, websocket.ErrCloseSent) {
					_ = k.conn.Close()
				}
				return
			}
			if out.kind == websocket.CloseMessage {
				// Hanging up at once could reset the connection before the client has read the code.
				_ = k.conn.NetConn().SetReadDeadline(time.Now().Add(5 * time.Second))
			}
		}
	}
}

func (k *socket) enqueue(kind int, data []byte) {
	if k.closing {
		return
	}
	k.queue = append(k.queue, outgoing{kind, data})
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (s *Server) send(k *socket, f frame) {
	switch {
	case k.silent:
	case k.compress && s.gateway.zlib:
		var packed bytes.Buffer
		z := zlib.NewWriter(&packed)
		_, _ = z.Write(marshal(f))
		_ = z.Close()
		k.enqueue(websocket.BinaryMessage, packed.Bytes())
	default:
		k.enqueue(websocket.TextMessage, marshal(f))
	}
}

func (s *Server) closeSocket(k *socket, code int, reason string) {
	k.enqueue(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason))
	k.closing = true
	if k.session != nil && (code == closeBadSequence || code == closeSessionTimedOut) {
		delete(s.sessions, k.session.id)
	}
	s.detach(k)
}

func (s *Server) drop(k *socket) {
	k.closing = true
	_ = k.conn.Close()
	s.detach(k)
}

func (s *Server) dropSockets() {
	for k := range s.sockets {
		s.drop(k)
	}
}

// detach leaves the socket's session waiting for a resume.
func (s *Server) detach(k *socket) {
	if k.session != nil && k.session.socket == k {
		k.session.socket, k.session.detached = nil, s.now()
	}
}

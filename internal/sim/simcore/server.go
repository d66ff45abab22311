package simcore

import (
	"context"
	"net"
	"net/http"
	"sync"

	"github.com/disclaw/disclaw/orchestrator"
)

// A Server is an orchestrator.Server that answers with a handler. Its connections are in memory,
// so it works on the fake clock too.
type Server struct {
	http     *http.Server
	accepted chan net.Conn
	ended    context.Context
	end      context.CancelFunc

	mu      sync.Mutex
	output  string
	failure error
}

// NewServer returns a Server that listens until Close or Exit.
func NewServer(handler http.Handler) *Server {
	s := &Server{http: &http.Server{Handler: handler}, accepted: make(chan net.Conn)} //nolint:gosec // Only tests reach it.
	s.ended, s.end = context.WithCancel(context.Background())
	go func() { _ = s.http.Serve(listener{s}) }()
	return s
}

// Dial implements orchestrator.Server.
func (s *Server) Dial(ctx context.Context) (net.Conn, error) {
	if s.ended.Err() != nil {
		return nil, net.ErrClosed
	}
	near, far := net.Pipe()
	select {
	case s.accepted <- far:
		context.AfterFunc(s.ended, func() { _ = far.Close() }) // even if it was hijacked
		return near, nil
	case <-s.ended.Done():
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Print adds to the output.
func (s *Server) Print(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.output += text
}

// Output implements orchestrator.Server.
func (s *Server) Output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output
}

// Exit ends the server as if its command had.
func (s *Server) Exit(cause string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.HasEnded() {
		s.failure = &orchestrator.ServerError{Cause: cause, Output: s.output}
	}
	_ = s.Close()
}

// HasEnded reports whether Close or Exit was called.
func (s *Server) HasEnded() bool { return s.ended.Err() != nil }

// Wait implements orchestrator.Server.
func (s *Server) Wait() error {
	<-s.ended.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// Close implements orchestrator.Server.
func (s *Server) Close() error {
	s.end()
	return s.http.Close()
}

type listener struct{ server *Server }

func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.server.accepted:
		return conn, nil
	case <-l.server.ended.Done():
		return nil, net.ErrClosed
	}
}

func (listener) Close() error   { return nil }
func (listener) Addr() net.Addr { return &net.TCPAddr{} }

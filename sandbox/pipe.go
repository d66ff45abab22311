package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/docker/docker/pkg/stdcopy"
	"github.com/hashicorp/yamux"

	"github.com/disclaw/disclaw/images/wire"
)

const (
	maxStreams  = 2 * wire.MaxConnections // a true guest stays well below, even while streams close
	exitTimeout = 5 * time.Second
)

var errTooManyStreams = errors.New("the guest opened too many connections")

// pipe is our end of a container's attach stream. The other end may be hostile.
type pipe struct {
	session        *yamux.Session
	control, stdio *yamux.Stream
	disconnect     func()

	ctx     context.Context // ends when the session does, with the cause if we know one
	cancel  context.CancelCauseFunc
	work    sync.WaitGroup
	drained chan struct{} // closed at the end of the container's output
	stderr  tail

	questions chan chan struct{} // each is closed once the guest has said which limits were hit
	hit       hits
}

// openPipe takes over an attach stream: Docker's framed output and the container's raw input.
func openPipe(output io.Reader, input io.WriteCloser) (*pipe, error) {
	p := &pipe{drained: make(chan struct{}), questions: make(chan chan struct{})}
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	stdout, sink := io.Pipe()
	p.work.Go(func() {
		defer close(p.drained)
		_, err := stdcopy.StdCopy(sink, &p.stderr, output)
		_ = sink.CloseWithError(err)
	})
	p.disconnect = func() {
		p.cancel(nil)
		_ = input.Close()
		_ = stdout.Close()
	}

	var err error
	if p.session, err = wire.Host(stdout, input, p.disconnect); err == nil {
		if p.control, err = p.session.OpenStream(); err == nil {
			p.stdio, err = p.session.OpenStream()
		}
	}
	if err != nil {
		p.disconnect()
		p.work.Wait()
		return nil, p.broken(err)
	}
	p.work.Go(p.beat)
	p.work.Go(p.ask)
	return p, nil
}

func (p *pipe) beat() {
	for {
		select {
		case <-p.ctx.Done():
			return
		case <-time.After(wire.Heartbeat):
			_, _ = p.session.Ping()
		}
	}
}

func (p *pipe) launch(launch wire.Launch) error {
	var answer wire.Launched
	if err := wire.Send(p.control, launch); err != nil {
		return p.broken(err)
	}
	if err := wire.Receive(p.control, &answer); err != nil {
		return p.broken(err)
	}
	switch answer.Refusal {
	case "":
		return nil
	case wire.NoCommand:
		return fmt.Errorf("%w: %.500s", ErrNoCommand, answer.Detail)
	default:
		return fmt.Errorf("%w: %.500s", ErrMapping, answer.Detail)
	}
}

// ended waits for the command's exit code, then lets the guest leave so that stderr is complete.
func (p *pipe) ended() (code int, err error) {
	var ended wire.Ended
	if err := wire.Receive(p.control, &ended); err != nil {
		return -1, p.broken(err)
	}
	p.hit.add(ended.LimitsHit)
	_ = p.control.Close()
	select {
	case <-p.drained:
	case <-time.After(exitTimeout):
	}
	return ended.Code, nil
}

func (p *pipe) broken(err error) error {
	if cause := context.Cause(p.ctx); errors.Is(cause, errTooManyStreams) {
		err = cause
	}
	return fmt.Errorf("the pipe to the container broke: %w", err)
}

// hangUp lets the session find its connection closed. If it were closed first, every reader of
// a stream would spin until the session's own reader had returned.
func (p *pipe) hangUp() {
	p.disconnect()
	<-p.session.CloseChan()
	_ = p.session.Close() // waits for the closing that is under way
}

// finish waits, after hangUp, for all that used the pipe, and returns the end of stderr.
func (p *pipe) finish() string {
	p.work.Wait()
	return p.stderr.String()
}

// serve answers the guest's connections with the gateway until the session ends.
func (p *pipe) serve(gateway http.Handler, log *slog.Logger) {
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			p.work.Add(1) // a handler outlives a connection that it hijacks
			defer p.work.Done()
			if gateway == nil {
				http.Error(w, "This container has no gateway.", http.StatusForbidden)
				return
			}
			gateway.ServeHTTP(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				p.work.Add(1)
			case http.StateClosed, http.StateHijacked:
				p.work.Done()
			default:
			}
		},
		BaseContext:       func(net.Listener) context.Context { return p.ctx },
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	p.work.Go(func() { _ = server.Serve(listener{p.session, p.cancel}) })
}

// listener accepts the guest's streams. Serve closes it, and so the session, at its first error.
type listener struct {
	*yamux.Session
	fail context.CancelCauseFunc
}

func (l listener) Accept() (net.Conn, error) {
	stream, err := l.AcceptStream()
	if err != nil {
		return nil, net.ErrClosed // never an error that Serve would take for a passing one
	}
	if l.NumStreams() > maxStreams {
		l.fail(errTooManyStreams)
		return nil, errTooManyStreams
	}
	return conn{stream}, nil
}

// conn makes a stream close as a TCP connection does. By itself it only closes for writing.
type conn struct{ *yamux.Stream }

func (c conn) CloseWrite() error { return c.Stream.Close() }

func (c conn) Close() error {
	return errors.Join(c.SetDeadline(time.Unix(1, 0)), c.Stream.Close())
}

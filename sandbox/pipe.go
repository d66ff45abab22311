package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/sync/singleflight"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/tail"
)

const (
	maxStreams  = 2*wire.MaxConnections + wire.MaxForwards // our guest stays well below, even while streams close
	exitTimeout = 5 * time.Second
	// maxMissedHeartbeats is above what the guest allows us, since its limits can hold up its answers.
	maxMissedHeartbeats = 15
)

var errTooManyStreams = errors.New("the guest opened too many connections")

// pipe is our end of a container's stdin and stdout. The other end may be hostile.
type pipe struct {
	session        *yamux.Session
	control, stdio *yamux.Stream
	disconnect     func()

	ctx     context.Context // ends when the session does, with the cause if we know one
	cancel  context.CancelCauseFunc
	work    sync.WaitGroup
	drained chan struct{} // closed at the end of the container's output
	stderr  tail.Buffer
	// running is set once the guest has started the command, and ended is done once it says that nothing runs.
	running   atomic.Bool
	ended     context.Context
	markEnded context.CancelFunc

	missed       atomic.Int32 // heartbeats since the guest last wrote
	missingLocks []wire.Lock

	limitQuery              singleflight.Group // one at a time, so a guest that stalls ties up one stream
	hitMemory, hitProcesses atomic.Bool

	dials, forwards chan struct{} // an element for each connection of that kind
	forwardTo       atomic.Pointer[Dial]
}

func openPipe(input io.WriteCloser, copyOutput func(stdout, stderr io.Writer) error) (*pipe, error) {
	p := &pipe{drained: make(chan struct{}), dials: make(chan struct{}, MaxDials), forwards: make(chan struct{}, maxForwards)}
	p.ended, p.markEnded = context.WithCancel(context.Background())
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	stdout, sink := io.Pipe()
	p.work.Go(func() {
		defer close(p.drained)
		_ = sink.CloseWithError(copyOutput(watchedWriter{sink, &p.missed}, &p.stderr))
	})
	p.disconnect = func() {
		p.cancel(nil)
		_ = input.Close()
		_ = stdout.Close()
	}

	var err error
	if p.session, err = wire.Host(stdout, input, p.disconnect); err == nil {
		if p.control, err = wire.Open(p.session, wire.ControlStream); err == nil {
			p.stdio, err = wire.Open(p.session, wire.StdioStream)
		}
	}
	if err != nil {
		p.disconnect()
		p.work.Wait()
		return nil, p.broken(err)
	}
	p.work.Go(func() {
		for retry.Sleep(p.ctx, wire.Heartbeat) {
			_, _ = p.session.Ping()
		}
	})
	return p, nil
}

// watch breaks the pipe when the guest falls silent, as a lost node or API server closes no connection.
// It counts ticks, not time, so that a stall of this process is not taken for silence.
func (p *pipe) watch(heartbeats <-chan time.Time) {
	for p.missed.Store(0); p.missed.Load() < maxMissedHeartbeats; p.missed.Add(1) {
		select {
		case <-heartbeats:
		case <-p.ctx.Done():
			return
		}
	}
	p.cancel(ErrSilent)
	p.close()
}

type watchedWriter struct {
	w      io.Writer
	missed *atomic.Int32
}

func (w watchedWriter) Write(data []byte) (int, error) {
	w.missed.Store(0)
	return w.w.Write(data)
}

// queryLimits asks the guest which limits were hit, and notes its answer.
func (p *pipe) queryLimits() error {
	stream, err := wire.Open(p.session, wire.LimitsStream)
	if err != nil {
		return err
	}
	defer stream.Close()
	var hit wire.LimitsHit
	if err = wire.Receive(stream, &hit); err == nil {
		p.noteLimits(hit)
	}
	return err
}

func (p *pipe) noteLimits(hit wire.LimitsHit) {
	p.hitMemory.CompareAndSwap(false, hit.Memory)
	p.hitProcesses.CompareAndSwap(false, hit.Processes)
}

func (p *pipe) launch(launch wire.Launch, log *slog.Logger) error {
	var answer wire.Launched
	if err := wire.Send(p.control, launch); err != nil {
		return p.broken(err)
	}
	if err := wire.Receive(p.control, &answer); err != nil {
		return p.broken(err)
	}
	if answer.Refusal != "" {
		return fmt.Errorf("%w: %.500s", cmp.Or(refusals[answer.Refusal], ErrMount), answer.Detail)
	}
	if answer.TunnelFailure != "" {
		log.Warn("host names do not resolve in this box, so only clients that use a proxy get out", "cause", fmt.Sprintf("%.500s", answer.TunnelFailure))
	}
	p.missingLocks = answer.MissingLocks
	p.running.Store(true)
	return nil
}

var refusals = map[wire.Refusal]error{
	wire.WrongMount:   ErrMount,
	wire.NoCommand:    ErrNoCommand,
	wire.NoLock:       ErrNoLock,
	wire.InterfaceUp:  errInterfaceUp,
	wire.ProbeReached: errReached,
	wire.NotProbed:    errNotProbed,
}

// awaitExit waits for the command's exit code, then lets the guest leave so that stderr is complete.
func (p *pipe) awaitExit() (code int, err error) {
	var ended wire.Ended
	if err := wire.Receive(p.control, &ended); err != nil {
		return -1, p.broken(err)
	}
	p.noteLimits(ended.LimitsHit)
	p.markEnded()
	_ = p.control.Close()
	select {
	case <-p.drained:
	case <-time.After(exitTimeout):
	}
	return ended.Code, nil
}

func (p *pipe) broken(err error) error {
	if cause := context.Cause(p.ctx); errors.Is(cause, errTooManyStreams) || errors.Is(cause, ErrSilent) {
		err = cause
	}
	return fmt.Errorf("the pipe to the container broke: %w", err)
}

// close ends the connection before the session. In the other order, every reader of
// a stream would spin until the session's own reader had returned.
func (p *pipe) close() {
	p.disconnect()
	<-p.session.CloseChan()
	_ = p.session.Close() // waits for the closing that is under way
}

// wait follows close. It returns the end of stderr once nothing uses the pipe.
func (p *pipe) wait() string {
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
	gatewayConns := listener{p, make(chan net.Conn)}
	p.work.Go(func() { _ = server.Serve(gatewayConns) })
	p.work.Go(func() { p.accept(gatewayConns.conns) })
}

// accept takes the guest's streams until the session ends, and ends it if they are too many.
func (p *pipe) accept(toGateway chan<- net.Conn) {
	for {
		stream, err := p.session.AcceptStream()
		if err != nil {
			return
		}
		if ours := streamsPerDial * len(p.dials); p.session.NumStreams()-ours > maxStreams {
			p.cancel(errTooManyStreams)
			p.close()
			return
		}
		p.work.Go(func() { p.dispatch(conn{stream}, toGateway) }) // A silent stream must not hold up the next.
	}
}

func (p *pipe) dispatch(c conn, toGateway chan<- net.Conn) {
	_ = c.SetReadDeadline(time.Now().Add(time.Minute))
	kind, _ := wire.KindOf(c)
	_ = c.SetReadDeadline(time.Time{})
	switch kind {
	case wire.GatewayStream:
		select {
		case toGateway <- c:
			return
		case <-p.ctx.Done():
		}
	case wire.ForwardStream:
		p.forward(c)
	default:
	}
	_ = c.Close()
}

// listener gives the gateway's server its connections, until the pipe ends.
type listener struct {
	pipe  *pipe
	conns chan net.Conn
}

func (l listener) Accept() (net.Conn, error) {
	select {
	case c := <-l.conns:
		return c, nil
	case <-l.pipe.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l listener) Addr() net.Addr { return l.pipe.session.Addr() }
func (listener) Close() error     { return nil }

// conn makes a stream close as a TCP connection does. By itself it only closes for writing.
type conn struct{ *yamux.Stream }

// Write first gives up the stream's buffer if that is empty. It has grown to hold a request,
// and would stay so for as long as the connection is kept.
func (c conn) Write(data []byte) (int, error) {
	c.Shrink()
	return c.Stream.Write(data)
}

func (c conn) CloseWrite() error { return c.Stream.Close() }

func (c conn) Close() error {
	return errors.Join(c.SetDeadline(time.Unix(1, 0)), c.Stream.Close())
}

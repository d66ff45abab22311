// Package web serves the JSON API, the dashboard, /healthz and /metrics. A request acts as a person,
// through the same methods as in the chat. Whoever holds the token is orchestrator.Operator.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/feature/checkpoint"
	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	maxHeaderBytes = 16 << 10
	// ioTimeout keeps a client that stops sending or reading from holding a connection.
	ioTimeout = 30 * time.Second
	// When the server stops, requests get shutdownGrace to finish. Those that remain are cancelled, and
	// get cancelGrace to clean up and answer.
	shutdownGrace, cancelGrace = time.Second, 2 * time.Second
)

// Options are a Server's parts and settings.
type Options struct {
	Store      *store.Store
	Manage     *agents.Service
	Budget     *budget.Service
	Checkpoint *checkpoint.Service
	Files      *files.Service
	Metrics    http.Handler
	Tasks      *task.Service
	// CreateThread makes a task's thread.
	CreateThread func(ctx context.Context, channelID, subject string) (id string, err error)
	// DiscordConnected and PingRuntime are for /healthz and the stream of events.
	DiscordConnected func() bool
	PingRuntime      func(context.Context) error
	// Runtime names the runtime for people, unless it is Docker.
	Runtime string
	// ChatNames may be nil.
	ChatNames ChatNames

	Token string
	// Home is the folder in which the browsers' sessions are kept.
	Home string
	// URL is where a browser finds the server, with no path.
	URL      string
	Location *time.Location
	Log      *slog.Logger
}

// A Server is an http.Handler for one orchestrator.
type Server struct {
	http.Handler
	opts        Options
	core        *orchestrator.Orchestrator
	auth        *auth
	healthCache healthCache
	// submitting is held from counting an agent's messages until one more is stored.
	submitting sync.Mutex
	sending    keyLocks
	reviews    reviewCache
	// streams counts the open streams of events.
	streams atomic.Int32
	// stopping is closed to end streams and waits, which would not finish by themselves.
	stopping chan struct{}
}

// Plug makes the server of an orchestrator.
func Plug(core *orchestrator.Orchestrator, opts Options) *Server {
	s := &Server{opts: opts, core: core, auth: newAuth(core, opts), stopping: make(chan struct{})}
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		if !route.public {
			route.handler = s.auth.require(route.handler)
		}
		mux.Handle(route.pattern, route.handler)
	}
	mux.Handle("/api/", s.auth.require(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, apiError(http.StatusNotFound, "There is no such route, or not for this method. See docs/api.md."))
	})))
	s.Handler = checkOrigin(opts.URL, mux)
	return s
}

// WhileStopped serves, within a command's own process, the routes that need neither Discord nor
// Docker. It asks for no token, and needs only Store, Manage, Budget, Location and Log.
func WhileStopped(core *orchestrator.Orchestrator, opts Options) http.Handler {
	s, mux := &Server{opts: opts, core: core}, http.NewServeMux()
	for _, route := range s.routes() {
		if route.whileStopped {
			mux.Handle(route.pattern, route.handler)
		}
	}
	return asOperator(mux)
}

// Serve answers on the listener until ctx ends. It may be called once.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	requests, cancelRequests := context.WithCancel(context.WithoutCancel(ctx))
	var watching sync.WaitGroup
	watching.Go(func() { s.auth.watchAccess(requests) })
	defer watching.Wait()
	defer cancelRequests()
	server := &http.Server{
		Handler:           s,
		BaseContext:       func(net.Listener) context.Context { return requests },
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       ioTimeout,
		WriteTimeout:      ioTimeout,
		IdleTimeout:       time.Minute,
		ErrorLog:          slog.NewLogLogger(s.opts.Log.Handler(), slog.LevelWarn),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	select {
	case err := <-served:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	close(s.stopping)
	defer time.AfterFunc(shutdownGrace, cancelRequests).Stop()
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace+cancelGrace)
	defer cancel()
	_ = server.Shutdown(closing) // Close cuts off whatever is left
	_ = server.Close()
	<-served
	return nil
}

// sleep reports whether all of d passed before ctx ended or the server began to stop.
func (s *Server) sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
	case <-s.stopping:
	}
	return false
}

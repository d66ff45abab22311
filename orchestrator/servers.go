package orchestrator

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var errServerPaused = errors.New("the server is paused")

// A Serving is a Server's time, from before its box starts until that has exited. The box holds no
// lock, so it may write anywhere in the agent's workspace at any moment. Hooks must not change the fields.
type Serving struct {
	Agent   store.Agent
	Profile *profiles.Profile
	Tree    store.Tree

	ctx    context.Context
	cancel context.CancelCauseFunc
	over   chan struct{}
}

// Context ends when the server does, or is told to.
func (s *Serving) Context() context.Context { return s.ctx }

// EndAtLimit ends the server, and does not wait. Its Wait or its start gives the reason.
func (s *Serving) EndAtLimit(reason error) { s.cancel(&ServerError{Cause: reason.Error()}) }

// servings knows the servers that run, and the trees in which none may.
type servings struct {
	mu  sync.Mutex
	all []*Serving
	// begun counts them by the agent's id.
	begun  map[int64]int
	pauses []*serverPause
}

type serverPause struct {
	trees []store.Tree
	over  chan struct{}
}

// Servings lists those of an agent's servers that may be writing now.
func (o *Orchestrator) Servings(agentID int64) []*Serving {
	o.servings.mu.Lock()
	defer o.servings.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(o.servings.all), func(s *Serving) bool { return s.Agent.ID != agentID })
}

// WatchServers returns a function that reports whether a server of the agent has run at any time since.
func (o *Orchestrator) WatchServers(agentID int64) (served func() bool) {
	begun := func() int {
		o.servings.mu.Lock()
		defer o.servings.mu.Unlock()
		return o.servings.begun[agentID]
	}
	before := begun()
	running := len(o.Servings(agentID)) > 0
	return func() bool { return running || begun() != before }
}

// PauseServers closes the servers of some trees, and returns once they have exited. Serve waits there until resume is called.
func (o *Orchestrator) PauseServers(trees ...store.Tree) (resume func()) {
	l, pause := &o.servings, &serverPause{trees, make(chan struct{})}
	l.mu.Lock()
	l.pauses = append(l.pauses, pause)
	running := slices.DeleteFunc(slices.Clone(l.all), func(s *Serving) bool { return !slices.Contains(trees, s.Tree) })
	l.mu.Unlock()
	for _, s := range running {
		s.cancel(errServerPaused)
		<-s.over
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.pauses = slices.DeleteFunc(l.pauses, func(other *serverPause) bool { return other == pause })
		close(pause.over)
	}
}

// add waits until the tree has no pause.
func (l *servings) add(ctx context.Context, s *Serving) error {
	for ctx.Err() == nil {
		l.mu.Lock()
		at := slices.IndexFunc(l.pauses, func(p *serverPause) bool { return slices.Contains(p.trees, s.Tree) })
		if at < 0 {
			if l.begun == nil {
				l.begun = map[int64]int{}
			}
			l.all = append(l.all, s)
			l.begun[s.Agent.ID]++
			l.mu.Unlock()
			return nil
		}
		over := l.pauses[at].over
		l.mu.Unlock()
		select {
		case <-over:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (l *servings) remove(s *Serving) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = slices.DeleteFunc(l.all, func(other *Serving) bool { return other == s })
	close(s.over)
}

// trackServer calls start, and tells the hooks of the server's beginning and end. A start that a pause cuts short is repeated.
func (o *Orchestrator) trackServer(ctx context.Context, agent store.Agent, profile *profiles.Profile, tree store.Tree, start func(context.Context) (Server, error)) (Server, error) {
	for {
		s := &Serving{Agent: agent, Profile: profile, Tree: tree, over: make(chan struct{})}
		s.ctx, s.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
		if server, err := o.startServing(ctx, s, start); !errors.Is(err, errServerPaused) {
			return server, err
		}
	}
}

func (o *Orchestrator) startServing(ctx context.Context, s *Serving, start func(context.Context) (Server, error)) (_ Server, err error) {
	if err := o.servings.add(ctx, s); err != nil {
		return nil, err
	}
	var endings []func()
	end := func() {
		s.cancel(nil)
		for _, ended := range slices.Backward(endings) {
			ended()
		}
		o.servings.remove(s)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	defer func() {
		if err == nil {
			return
		}
		if cause := context.Cause(s.ctx); cause != nil {
			err = cause
		}
		end()
	}()
	for _, h := range o.hooks {
		if h.BeforeServe != nil {
			ended, err := h.BeforeServe(ctx, s)
			if err != nil {
				return nil, err
			}
			endings = append(endings, ended)
		}
	}
	server, err := start(ctx)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(s.ctx, func() { _ = server.Close() }) // The caller's Close gives the error.
	go func() {
		_, _ = server.Wait(), server.Close()
		end()
	}()
	return trackedServer{server, s}, nil
}

// A trackedServer has ended only once the hooks have dealt with what it wrote.
type trackedServer struct {
	Server
	serving *Serving
}

func (t trackedServer) Wait() error {
	<-t.serving.over
	if limit := new(ServerError); errors.As(context.Cause(t.serving.ctx), &limit) {
		return &ServerError{Cause: limit.Cause, Output: t.Output()}
	}
	return t.Server.Wait()
}

func (t trackedServer) Close() error {
	err := t.Server.Close()
	<-t.serving.over
	return err
}

// Package gateway is a container's only way out. It runs outside the container, adds the real
// credential on the way to the model, counts what is spent, and refuses everything else.
package gateway

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"
)

// maxInFlight bounds the memory that one container can tie up. Further requests wait.
const maxInFlight = 8

// A Run is what an open Gateway reports to. Its functions must all be set, must not block,
// and are called concurrently.
type Run struct {
	// Alive is called when bytes arrive from the model.
	Alive func()
	// Meter is called once for each request that may have cost tokens, whole or cut short.
	Meter func(Usage)
	// Failed is called for each request that the model's service refused or did not answer.
	Failed func(Failure)
	// Refused is called for each request that the Gateway does not let out.
	Refused func(method, target string)
}

// A Gateway serves one container. It refuses everything before Open and after Close.
type Gateway struct {
	model    *Model
	slots    chan struct{}
	life     context.Context // ends the requests in flight on Close
	end      context.CancelFunc
	requests sync.WaitGroup

	mu  sync.Mutex
	run *Run
}

// New returns a shut Gateway.
func New(model *Model) *Gateway {
	life, end := context.WithCancel(context.Background())
	return &Gateway{model: model, slots: make(chan struct{}, maxInFlight), life: life, end: end}
}

// Open lets requests through. After Close it does nothing.
func (g *Gateway) Open(run Run) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.run = &run
}

// Close ends all requests for good, and returns once the Run has heard the last of them.
// It may be repeated.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.end()
	g.mu.Unlock()
	g.requests.Wait()
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	run := g.enter()
	if run == nil {
		refuse(w, "DisClaw's gateway is shut, because no message is being answered.")
		return
	}
	defer g.requests.Done()
	r, release := g.tieToLife(w, r)
	defer release()

	if !isModelRequest(r) {
		run.Refused(r.Method, r.URL.Host+r.URL.Path)
		refuse(w, "DisClaw's sandbox does not allow this request. This agent can reach only the model.")
		return
	}
	select {
	case g.slots <- struct{}{}:
		defer func() { <-g.slots }()
		g.model.serve(w, r, run)
	case <-r.Context().Done():
		panic(http.ErrAbortHandler)
	}
}

func (g *Gateway) enter() *Run {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.run == nil || g.life.Err() != nil {
		return nil
	}
	g.requests.Add(1)
	return g.run
}

// tieToLife makes Close end the request, even one whose client has stopped reading or writing.
func (g *Gateway) tieToLife(w http.ResponseWriter, r *http.Request) (tied *http.Request, release func()) {
	ctx, cancel := context.WithCancel(r.Context())
	cut := make(chan struct{})
	stop := context.AfterFunc(g.life, func() {
		defer close(cut)
		cancel()
		connection := http.NewResponseController(w)
		_ = connection.SetReadDeadline(time.Now())
		_ = connection.SetWriteDeadline(time.Now())
	})
	return r.WithContext(ctx), func() {
		if !stop() {
			<-cut
		}
		cancel()
	}
}

func refuse(w http.ResponseWriter, reason string) {
	// Otherwise the server would first wait for the rest of a body that nobody wants.
	w.Header().Set("Connection", "close")
	writeError(w, http.StatusForbidden, "permission_error", reason)
}

// apiError is the Messages API's form of an error, which its clients know how to show.
type apiError struct {
	Type  string `json:"type"`
	Error struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"error"`
}

func writeError(w http.ResponseWriter, status int, errorType, message string) {
	body := apiError{Type: "error"}
	body.Error.Type, body.Error.Message = errorType, message
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only when the client has gone.
}

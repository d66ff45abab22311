// Package gateway is a container's only way out. It runs outside the container. On its routes,
// the model's among them, it adds the secrets that the container lacks. For everything else it is
// an HTTP proxy under a network policy.
package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/disclaw/disclaw/internal/hostrule"
	"github.com/disclaw/disclaw/sandbox/ghapi"
	"github.com/disclaw/disclaw/sandbox/gitpush"
)

const (
	// maxInFlight bounds the memory that model requests can tie up. Further ones wait.
	maxInFlight = 8
	// maxConnections bounds a run's tunnels and other requests. Further ones are refused. It is
	// less than the pipe carries, so that the model can always be reached.
	maxConnections = 96
	// maxTargetRunes bounds what a container can write into an Action's Target.
	maxTargetRunes = 300
)

// A Policy says what one container may reach.
type Policy struct {
	// Model may be nil, for a container that needs none.
	Model *Model
	// Egress carries all other traffic. If it is nil, there is none.
	Egress *Egress
	// Mode is "list" (only Hosts), "ask" (Hosts, and the Run is asked about the rest), "public"
	// (Hosts, and the Run is asked about each connection to another name on port 443 or 80) or
	// "none", which any other value also means.
	Mode string
	// Hosts are rules such as "example.com", "*.example.com" or "192.0.2.1:8443". One without a
	// port covers 443 and 80, and a malformed one covers nothing. The gateway cannot see inside
	// TLS, so an allowed host is a way out for data, and so is whatever shares its servers.
	Hosts []string
	// WebSearch lets the model's service search the web for the agent.
	WebSearch bool
	// Routes work in every Mode.
	Routes []Route
	// RepositoryFix ends the refusal of a repository that no Route lists.
	RepositoryFix string
	// AnyLFSStorage lets a git host name any public host for its LFS files, whatever the Mode. It is for a box that runs no agent.
	AnyLFSStorage bool
	// ForServer is for a box that outlasts a turn. The Model only names a host to refuse, and no
	// answer of the Run is kept, since a grant may come or go meanwhile.
	ForServer bool
}

// An Action is something a container tried.
type Action struct {
	Kind ActionKind
	// Target is host:port for a Host, the repository's address for a Push, and the method and path
	// for a Request. It never holds a query or a header's value.
	Target string
	// Updates are what a Push changes, and Options what it tells the host with `git push -o`.
	Updates []gitpush.Update
	Options []string
	// Review looks closer at one of Updates, while the Push is being decided.
	Review gitpush.Reviewer
	// LFS is set, and Updates is not, for a Push of LFS files.
	LFS gitpush.Upload
	// Tool and Arguments are those of a ToolCall, whose Target is the Route's name.
	Tool      string
	Arguments json.RawMessage
	// GitHub is what a GitHubWrite changes. Its Target is the repository's address.
	GitHub ghapi.Write
}

type ActionKind int

const (
	// Host is a connection through the proxy.
	Host ActionKind = iota
	// Push is a git push through a Route.
	Push
	// Request is any other request.
	Request
	// ToolCall is the use of a tool through an MCP Route.
	ToolCall
	// GitHubWrite is a change through the GitHubAPI of a Route.
	GitHubWrite
)

// A Run is what an open Gateway reports to. Its functions are called concurrently, and only Reserve
// and Ask may block. All but Sending must be set, but the first four are not used without a Model.
type Run struct {
	// Alive is called when bytes arrive from the model.
	Alive func()
	// Reserve is asked before each request to the model, with about the most that it can use
	// before it is metered, and may wait until ctx ends. A long stream asks again as it goes, with
	// no usage. If it says no, the request is refused or the stream is cut.
	Reserve func(ctx context.Context, estimate Usage) (release func(), ok bool)
	// Meter adds what a request has used since it was last metered: at its start, as it streams,
	// and at its end, whole or cut short. The last call may take back part of an estimate.
	Meter func(Usage)
	// Failed is called for each request that the model's service refused or did not answer.
	Failed func(Failure)
	// Sending, if set, sees the body of each request before the model does.
	Sending func(ctx context.Context, body []byte)
	// Ask decides every push, tool call and write to GitHub, and each unlisted host. In the mode "ask", every
	// connection to a host asks until one is answered, and that holds for the rest of the run.
	// It may take minutes, but must return when ctx ends, as it does when the client hangs up.
	Ask func(ctx context.Context, action Action) (allowed bool, reason string)
	// Judged is told what the Gateway allows or refuses by itself, except model requests that pass.
	// That includes a host that Ask allowed and whose address is then refused, and the updates of
	// an allowed Push that the git host then rejects.
	Judged func(action Action, allowed bool, reason string)
}

// A Gateway serves one container. It refuses everything before Open and after Close.
type Gateway struct {
	policy      Policy
	hosts       []hostrule.Rule
	modelSlots  *semaphore.Weighted
	connections *semaphore.Weighted
	pushSlot    *semaphore.Weighted // one push at a time, since each holds the start of its pack in memory
	gitHubSlots *semaphore.Weighted
	closed      context.Context // ends with Close
	end         context.CancelFunc
	requests    sync.WaitGroup
	clock       workClock

	mu      sync.Mutex
	run     *Run
	answers map[string]verdict // by host:port; zero until the Run has answered
	// transfers are the LFS transfers that git hosts have offered.
	transfers []transfer
}

// New returns a Gateway that is not yet open.
func New(policy Policy) *Gateway {
	var hosts []hostrule.Rule
	for _, text := range policy.Hosts {
		if rule, err := hostrule.Parse(text); err == nil {
			hosts = append(hosts, rule)
		}
	}
	closed, end := context.WithCancel(context.Background())
	return &Gateway{
		policy: policy, hosts: hosts, closed: closed, end: end, answers: map[string]verdict{},
		modelSlots: semaphore.NewWeighted(maxInFlight), connections: semaphore.NewWeighted(maxConnections), pushSlot: semaphore.NewWeighted(1),
		gitHubSlots: semaphore.NewWeighted(maxGitHubCalls),
	}
}

// Open lets requests through. After Close it does nothing.
func (g *Gateway) Open(run Run) {
	g.mu.Lock()
	defer g.mu.Unlock()
	run.Ask = g.clock.pausedDuring(run.Ask)
	g.run = &run
}

// Close ends all requests for good, and returns once the last has been reported to the Run.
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
	r, release := g.cancelOnClose(w, r)
	defer release()

	isTimer := !r.URL.IsAbs() && r.URL.Path == TimerPath
	switch route, routed := g.findRoute(r); {
	case g.policy.Model != nil && !g.policy.ForServer && isModelRequest(r):
		g.serveModel(w, r, run)
	case !routed && !isTimer && r.Method != http.MethodConnect && !r.URL.IsAbs():
		run.deny(w, requestAction(r), "the gateway has nothing at this path")
	case !g.connections.TryAcquire(1):
		run.deny(w, requestAction(r), fmt.Sprintf("%d connections are open already; close some and try again", maxConnections))
	case isTimer:
		defer g.connections.Release(1)
		g.serveTimer(w, r)
	case r.URL.Scheme == "http" && r.URL.Host == gitHubAPIHost:
		defer g.connections.Release(1)
		g.serveGitHub(w, r, run)
	case routed:
		defer g.connections.Release(1)
		g.serveRoute(w, r, run, route)
	default:
		defer g.connections.Release(1)
		g.serveProxy(w, r, run)
	}
}

func (g *Gateway) enter() *Run {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.run == nil || g.closed.Err() != nil {
		return nil
	}
	g.requests.Add(1)
	return g.run
}

// cancelOnClose makes Close end the request, even one whose client has stopped reading or writing.
func (g *Gateway) cancelOnClose(w http.ResponseWriter, r *http.Request) (_ *http.Request, release func()) {
	ctx, cancel := context.WithCancel(r.Context())
	cut := make(chan struct{})
	stop := context.AfterFunc(g.closed, func() {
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

func requestAction(r *http.Request) Action {
	return Action{Kind: Request, Target: fmt.Sprintf("%.*s", maxTargetRunes, r.Method+" "+r.URL.Host+r.URL.EscapedPath())}
}

// awaitSlot aborts the request if its client hangs up first.
func awaitSlot(r *http.Request, slots *semaphore.Weighted) (release func()) {
	if slots.Acquire(r.Context(), 1) != nil {
		panic(http.ErrAbortHandler)
	}
	return func() { slots.Release(1) }
}

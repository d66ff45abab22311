package gateway

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/hostrule"
)

// maxQuestions bounds how many hosts one run can put before a person.
const maxQuestions = 64

// readAheadBytes bounds what is held of a request's body while its host is asked about.
const readAheadBytes = 256 << 10

// A verdict is on an action. The address that it leads to is judged afterwards.
type verdict struct {
	allowed bool
	reason  string
	asked   bool // the Run gave it, and need not be told
}

// serveProxy answers CONNECT and plain HTTP in proxy form.
func (g *Gateway) serveProxy(w http.ResponseWriter, r *http.Request, run *Run) {
	tunnel := r.Method == http.MethodConnect
	if !tunnel && (r.URL.Scheme != "http" || !isRelayed(r.Method)) {
		run.deny(w, requestAction(r), "the proxy takes CONNECT, and the usual methods for http:// addresses")
		return
	}
	target, err := hostrule.ParseTarget(r.URL.Host, defaultPort(r.URL))
	if err != nil {
		run.deny(w, requestAction(r), err.Error())
		return
	}
	dest := destination{scheme: "http", target: target}
	if tunnel {
		dest.scheme = "https"
	}
	dest, ok := g.admit(w, r, run, Action{Kind: Host, Target: target.String()}, g.judgeName(r, run, target), dest)
	switch {
	case !ok:
	case tunnel:
		g.policy.Egress.tunnel(w, r, dest)
	default:
		g.policy.Egress.relay(w, r, relayOptions{dest: dest, rewrite: func(r *httputil.ProxyRequest) {
			// The operator's proxy, too, must see the spelling that was judged.
			r.Out.URL.Host, r.Out.URL.RawQuery = strings.TrimSuffix(target.String(), ":80"), r.In.URL.RawQuery
			r.Out.Host = r.Out.URL.Host
		}})
	}
}

// admit resolves the destination of an allowed action, or else answers the request. The verdict
// comes before any lookup, because a lookup alone carries data out.
func (g *Gateway) admit(w http.ResponseWriter, r *http.Request, run *Run, action Action, v verdict, dest destination) (resolved destination, ok bool) {
	var err error
	if v.allowed {
		if resolved, err = g.policy.Egress.resolve(r.Context(), dest); errors.Is(err, errPrivate) {
			v = verdict{reason: err.Error()}
		}
	}
	if !v.asked {
		run.Judged(action, v.allowed, v.reason)
	}
	if !v.allowed {
		writeText(w, http.StatusForbidden, refusalText(action.Target, v.reason))
	} else if err != nil {
		writeUnreachable(w, dest.target, err)
	}
	return resolved, v.allowed && err == nil
}

func (g *Gateway) judgeName(r *http.Request, run *Run, target hostrule.Target) verdict {
	mode, egress := g.policy.Mode, g.policy.Egress
	if egress == nil || (mode != "list" && mode != "ask" && mode != "public") {
		return verdict{reason: "this agent's profile has no network access"}
	}
	address, isAddress := target.Addr()
	_, excepted := egress.exception(target)
	switch {
	case g.isModelHost(target):
		return verdict{reason: "the model's service is reached only through the gateway's own route"}
	case isAddress && !excepted && !isPublic(address): // No answer could change this, so nobody is asked.
		return verdict{reason: errPrivate.Error()}
	case slices.ContainsFunc(g.hosts, func(rule hostrule.Rule) bool { return rule.Matches(target) }):
		return verdict{allowed: true, reason: "it is on this agent's list of hosts"}
	case mode == "ask" && g.policy.ForServer:
		return askOnce(r, run, target)
	case mode == "ask":
		return g.askAbout(r, run, target)
	case mode == "list":
		return verdict{reason: "it is not on the list of hosts in this agent's profile"}
	case excepted || (!isAddress && target.OnWebPort()):
		return askOnce(r, run, target) // The Run allows a host for as long as one fetch takes.
	default:
		return verdict{reason: "an IP address, or a port other than 443 and 80, must be on the list of hosts in this agent's profile"}
	}
}

// isModelHost finds the service that would take an agent's files under somebody else's key.
func (g *Gateway) isModelHost(target hostrule.Target) bool {
	if target.Host == defaultHost {
		return true
	}
	if g.policy.Model == nil {
		return false
	}
	model, err := hostrule.ParseTarget(g.policy.Model.base.Host, defaultPort(g.policy.Model.base))
	return err == nil && model.Host == target.Host && (model.Port == target.Port || target.OnWebPort())
}

// askAbout puts a host to the Run for as long as this client waits, unless it has been answered.
func (g *Gateway) askAbout(r *http.Request, run *Run, target hostrule.Target) verdict {
	host := target.String()
	g.mu.Lock()
	known, seen := g.answers[host]
	full := !seen && len(g.answers) >= maxQuestions
	if !full {
		g.answers[host] = known
	}
	g.mu.Unlock()
	switch {
	case full:
		return verdict{reason: fmt.Sprintf("one message may ask for at most %d hosts", maxQuestions)}
	case known.asked:
		return known
	}
	answer := askOnce(r, run, target)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.answers[host] = answer
	return answer
}

// askOnce gets an answer for this connection alone.
func askOnce(r *http.Request, run *Run, target hostrule.Target) verdict {
	readAhead(r)
	answer := verdict{asked: true}
	answer.allowed, answer.reason = run.Ask(r.Context(), Action{Kind: Host, Target: target.String()})
	if r.Context().Err() != nil { // Nobody has answered, so the next connection asks again.
		panic(http.ErrAbortHandler)
	}
	return answer
}

// readAhead buffers a body, because the server notices a hang-up only once it has been read.
func readAhead(r *http.Request) {
	if r.Method == http.MethodConnect || r.ContentLength == 0 {
		return
	}
	rest := bufio.NewReaderSize(r.Body, readAheadBytes)
	if _, err := rest.Peek(readAheadBytes); err != nil && !errors.Is(err, io.EOF) {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(rest)
}

func writeUnreachable(w http.ResponseWriter, target hostrule.Target, cause error) {
	writeText(w, http.StatusBadGateway, fmt.Sprintf("DisClaw could not reach %s: %v.", target, cause))
}

package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/disclaw/disclaw/internal/hostrule"
)

// clientOnlyHeaders would let a client act as someone else, or change the method or path that was judged.
var clientOnlyHeaders = []string{
	"Authorization", "Cookie", "X-Api-Key", "Range",
	"X-Http-Method-Override", "X-Http-Method", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url",
}

// A Route maps a path of the gateway to one upstream, and adds a secret on the way.
type Route struct {
	Name string
	// Upstream is an HTTP or HTTPS address, which may end in a path.
	Upstream string
	// Git lets only git's smart HTTP and LFS through, for Repositories, and has each push decided by the Run.
	Git bool
	// GitHubAPI, on a Git route, is the address of the host's REST API, such as https://api.github.com.
	// It lets the requests of `gh pr`, `gh issue` and `gh run` through, for Repositories.
	GitHubAPI string
	// MCP lets only MCP's streamable HTTP through, and has each tool call decided by the Run.
	MCP bool
	// Repositories are "owner/name" or "owner/*", in any case, with or without ".git".
	Repositories []string
	// Header carries the secret of a route that is not Git. Authorization, the default, gets
	// "Bearer " before it; any other gets the secret alone.
	Header string
	// Username goes with the secret of a Git route. The default is x-access-token.
	Username string
	// Secret is asked for every request. Nil makes the route anonymous. Its Upstream need not then
	// come from the operator, and so may not have a private address.
	Secret func() string
}

// Path is where the gateway serves the Route. It has no final slash, and whatever follows it in a
// request is added to Upstream.
func (r Route) Path() string { return "/routes/" + url.PathEscape(r.Name) }

func (g *Gateway) findRoute(r *http.Request) (Route, bool) {
	if r.URL.Host == "" && g.policy.Egress != nil {
		for _, route := range g.policy.Routes {
			if strings.HasPrefix(r.URL.EscapedPath()+"/", route.Path()+"/") {
				return route, true
			}
		}
	}
	return Route{}, false
}

// A routeCall is one request on its way along a Route.
type routeCall struct {
	Route

	gateway  *Gateway
	run      *Run
	upstream *url.URL
	dest     destination // not yet resolved
	rest     string      // the path below the route's, unescaped
	secret   string
	// observe, if set, sees the upstream's response as it came.
	observe func(*http.Response)
}

func (g *Gateway) serveRoute(w http.ResponseWriter, r *http.Request, run *Run, route Route) {
	call := &routeCall{Route: route, gateway: g, run: run}
	switch err := call.prepare(r); {
	case err != nil:
		run.deny(w, requestAction(r), err.Error())
	case route.Git:
		call.serveGit(w, r)
	case route.MCP:
		call.serveMCP(w, r)
	case r.Method == http.MethodPost && strings.EqualFold(path.Base(call.upstream.Path+call.rest), receivePack):
		// A plain route may lead to a git host too, and must not be a way round the question.
		call.servePush(w, r, bareName(path.Dir(path.Clean(call.upstream.Path+call.rest))))
	default:
		call.forward(w, r, requestAction(r))
	}
}

func (c *routeCall) prepare(r *http.Request) (err error) {
	if c.upstream, err = url.Parse(c.Upstream); err == nil {
		c.dest = destination{scheme: c.upstream.Scheme, trusted: c.Secret != nil}
		c.dest.target, err = hostrule.ParseTarget(c.upstream.Host, defaultPort(c.upstream))
	}
	if err != nil || (c.upstream.Scheme != "http" && c.upstream.Scheme != "https") {
		return errors.New("the route's upstream must start with http:// or https:// and name a host")
	}
	if !isRelayed(r.Method) {
		return errors.New("a route does not take this method")
	}
	escaped := strings.TrimPrefix(r.URL.EscapedPath(), c.Path())
	if c.rest, err = url.PathUnescape(escaped); err != nil || strings.Count(c.rest, "/") != strings.Count(escaped, "/") || mayEscape(c.rest) {
		return errors.New("the path could lead out of the route")
	}
	if c.Secret != nil && (!c.Git || c.lists(repositoryIn(c.rest))) {
		if c.secret = c.Secret(); c.secret == "" {
			return errors.New("the route's secret is empty; the operator must set it in .env, or has changed the route since this turn began")
		}
	}
	return nil
}

// mayEscape finds what some server reads as a step up: dots, also behind a second decoding, a
// backslash or a parameter.
func mayEscape(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		if segment != "" && strings.Trim(segment, ". ") == "" {
			return true
		}
	}
	return strings.Contains(path, "//") || strings.ContainsAny(path, `\%;`) || strings.ContainsFunc(path, unicode.IsControl)
}

// forward reports the action, unless the Run has itself allowed it.
func (c *routeCall) forward(w http.ResponseWriter, r *http.Request, action Action) {
	v := verdict{allowed: true, reason: "it is on the route " + c.Name, asked: action.Kind != Request}
	dest, ok := c.gateway.admit(w, r, c.run, action, v, c.dest)
	if !ok {
		return
	}
	opts := relayOptions{dest: dest, rewrite: c.rewrite, inspect: c.inspect}
	if c.secret != "" {
		opts.secrets = []string{c.gitAuth(), c.secret}
	}
	c.gateway.policy.Egress.relay(w, r, opts)
}

func (c *routeCall) gitAuth() string {
	return basicAuth(cmp.Or(c.Username, "x-access-token"), c.secret)
}

func (c *routeCall) rewrite(r *httputil.ProxyRequest) {
	r.Out.URL.Path, r.Out.URL.RawPath = c.rest, ""
	r.SetURL(c.upstream)
	if c.rest == "" { // SetURL would add a slash.
		r.Out.URL.Path, r.Out.URL.RawPath = c.upstream.Path, c.upstream.RawPath
	}
	for _, name := range clientOnlyHeaders {
		r.Out.Header.Del(name)
	}
	c.authorize(r.Out.Header)
}

func (c *routeCall) authorize(header http.Header) {
	switch {
	case c.secret == "":
	case c.Git:
		header.Set("Authorization", "Basic "+c.gitAuth())
	case c.Header == "" || strings.EqualFold(c.Header, "Authorization"):
		header.Set("Authorization", "Bearer "+c.secret)
	default:
		header.Set(c.Header, c.secret)
	}
}

// inspect passes on no 401, which would make the client ask for a password that nobody can type.
func (c *routeCall) inspect(response *http.Response) error {
	if c.observe != nil {
		c.observe(response)
	}
	for _, name := range []string{"Set-Cookie", "Www-Authenticate", "Location"} {
		response.Header.Del(name)
	}
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized && c.secret == "":
		return replacement{http.StatusForbidden, fmt.Sprintf(
			"DisClaw has no token for %s, which asks for one. Check the address; if it is private, the operator must set up a route with a token.", c.dest.target.Host)}
	case status == http.StatusUnauthorized:
		return replacement{http.StatusForbidden, fmt.Sprintf(
			"DisClaw: the operator's token was rejected by %s. The operator must renew the secret of the route %s in .env.", c.dest.target.Host, c.Name)}
	case status/100 == 3 && status != http.StatusNotModified:
		return replacement{http.StatusBadGateway, fmt.Sprintf(
			"DisClaw does not follow the redirect that %s answered with. Use the final address; a repository may have moved, or need .git at its end.", c.dest.target.Host)}
	}
	return nil
}

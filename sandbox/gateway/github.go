package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/hostrule"
	"github.com/disclaw/disclaw/sandbox/ghapi"
)

const (
	// GitHubHost is the one host that gh speaks plain HTTP to, so that the gateway can read its requests.
	GitHubHost    = "github.localhost"
	gitHubAPIHost = "api." + GitHubHost

	// maxGitHubCalls bounds the memory that answers take. Further calls wait.
	maxGitHubCalls        = 4
	maxGitHubAnswerBytes  = 16 << 20
	maxGitHubFileBytes    = 256 << 20
	gitHubTimeout         = time.Minute
	gitHubDownloadTimeout = 10 * time.Minute
)

// pageLink matches one address in a Link header, and its query.
var pageLink = regexp.MustCompile(`<[^>?]*(\?[^>]*)?>`)

// followedAddress matches the start of an address that gh takes from an answer. A server may call itself by another name than the route's.
var followedAddress = regexp.MustCompile(`("(?:jobs_url|archive_download_url)":\s*")[^"]*?/repos/`)

// rawMedia matches the Accept headers that are passed on. Others could ask for rendered text, in which GitHub
// resolves references to other repositories with the token's access.
var rawMedia = regexp.MustCompile(`^(application/vnd\.github(\.v3)?\.(diff|patch|[a-z-]{1,30}-preview(\+json)?)(, ?|$)){1,4}$`)

// ServesGitHub reports whether gh can work through the Route.
func (r Route) ServesGitHub() bool {
	return r.Git && r.GitHubAPI != "" && r.Secret != nil && len(r.Repositories) > 0
}

// A gitHubCall is one request of gh's, on its way along a Route.
type gitHubCall struct {
	routeCall

	request ghapi.Request
}

// serveGitHub passes a request to the first route that has its repositories.
func (g *Gateway) serveGitHub(w http.ResponseWriter, r *http.Request, run *Run) {
	call, err := g.judgeGitHub(w, r, run)
	name := cmp.Or(call.request.Name, r.Method+" "+r.URL.Path)
	if call.request.Path == ghapi.GraphQLPath && len(call.request.Repositories) > 0 {
		name += " on " + strings.Join(call.request.Repositories, ", ")
	}
	action := Action{Kind: Request, Target: fmt.Sprintf("GitHub %.*s", maxTargetRunes, name)}
	switch write := call.request.Write; {
	case err != nil:
		reason := err.Error()
		if _, ok := errors.AsType[ghapi.NotGivenError](err); ok {
			reason = strings.TrimSpace(reason + ". " + g.policy.RepositoryFix)
		}
		run.Judged(action, false, reason)
		writeGitHubError(w, r, http.StatusForbidden, refusalText(name, reason))
		return
	case write != nil:
		action = Action{Kind: GitHubWrite, Target: call.address(write.Repository), GitHub: *write}
		if allowed, reason := run.Ask(r.Context(), action); !allowed {
			writeGitHubError(w, r, http.StatusForbidden, refusalText("to "+write.String(), reason))
			return
		}
	default:
		run.Judged(action, true, "it only reads, on the route "+call.Name)
	}
	if err := call.pass(w, r, action); err != nil {
		writeGitHubError(w, r, http.StatusBadGateway, "DisClaw: "+err.Error()+".")
	}
}

// judgeGitHub never returns a nil call.
func (g *Gateway) judgeGitHub(w http.ResponseWriter, r *http.Request, run *Run) (*gitHubCall, error) {
	call := new(gitHubCall)
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, ghapi.MaxRequestBytes))
	switch {
	case err != nil:
		return call, fmt.Errorf("the request is over %d KB or was cut short", ghapi.MaxRequestBytes>>10)
	case g.policy.Egress == nil || !slices.ContainsFunc(g.policy.Routes, Route.ServesGitHub):
		return call, ghapi.NotGivenError{What: "GitHub's API"}
	case mayEscape(r.URL.Path):
		return call, errors.New("the path could lead out of the route")
	}
	defer awaitSlot(r, g.gitHubSlots)()
	for _, route := range g.policy.Routes {
		if !route.ServesGitHub() {
			continue
		}
		call = &gitHubCall{routeCall: routeCall{Route: route, gateway: g, run: run, secret: route.Secret()}}
		if call.upstream, err = url.Parse(route.Upstream); err != nil {
			break
		}
		scope := ghapi.Scope{Allows: call.lists, Query: call.query}
		if r.Method == http.MethodPost && r.URL.Path == ghapi.GraphQLPath {
			call.request, err = ghapi.JudgeGraphQL(r.Context(), scope, body)
		} else {
			call.request, err = ghapi.JudgeREST(scope, r.Method, r.URL.Path, r.URL.RawQuery, body)
		}
		if _, tryNext := errors.AsType[ghapi.NotGivenError](err); !tryNext {
			break
		}
	}
	return call, err
}

// pass sends the request and answers gh, unless it returns an error.
func (c *gitHubCall) pass(w http.ResponseWriter, r *http.Request, action Action) error {
	defer awaitSlot(r, c.gateway.gitHubSlots)()
	response, err := c.send(r.Context(), c.request, r.Header.Get("Accept"))
	if c.request.Write != nil {
		if failure := response.failure(); failure != "" {
			c.run.Judged(action, false, fmt.Sprintf("GitHub rejected it: %.200s", failure))
		} else if number := ghapi.Opened(response.body); number != 0 && action.GitHub.Operation == ghapi.Create {
			action.GitHub.Number = number
			c.run.Judged(action, true, "GitHub has opened it")
		}
	}
	switch {
	case err != nil:
		return err
	case c.request.Download && response.status == http.StatusFound:
		return c.download(w, r, response.header.Get("Location"))
	case response.status/100 == 3:
		return errors.New("GitHub answered with a redirect, which is not followed. The repository may have moved")
	}
	for _, name := range []string{"Content-Type", "Retry-After", "X-Ratelimit-Remaining", "X-Ratelimit-Reset"} {
		if value := response.header.Get(name); value != "" {
			w.Header().Set(name, redact(value, c.secret))
		}
	}
	// gh goes on to the addresses of further pages, of a run's jobs and of its artifacts.
	if link := response.header.Get("Link"); link != "" {
		w.Header().Set("Link", pageLink.ReplaceAllString(redact(link, c.secret), "<http://"+gitHubAPIHost+c.request.Path+"${1}>"))
	}
	if strings.Contains(c.request.Path, "/actions/") {
		response.body = followedAddress.ReplaceAll(response.body, []byte("${1}http://"+gitHubAPIHost+"/repos/"))
	}
	w.WriteHeader(response.status)
	_, _ = w.Write(response.body) // It fails only when the client has gone.
	return nil
}

type gitHubResponse struct {
	status int
	header http.Header
	body   []byte
}

// failure is empty unless GitHub is known to have refused. After a 5xx, nobody knows.
func (r gitHubResponse) failure() string {
	if r.status/100 == 3 || r.status/100 == 4 {
		return fmt.Sprint("status ", r.status)
	}
	return ghapi.Failure(r.body)
}

// send is the only place where the token is added. It passes on no header of the box's but Accept.
func (c *gitHubCall) send(ctx context.Context, request ghapi.Request, accept string) (answer gitHubResponse, err error) {
	if c.secret == "" {
		return answer, errors.New("the route's secret is empty; the operator must set it in .env, or has changed the route since this turn began")
	}
	ctx, cancel := context.WithTimeout(ctx, gitHubTimeout)
	defer cancel()
	base := c.GitHubAPI
	if request.Path == ghapi.GraphQLPath { // GitHub Enterprise has /api/v3 and /api/graphql.
		base = strings.TrimSuffix(base, "/v3")
	}
	out, err := http.NewRequestWithContext(ctx, request.Method, base+request.Path, bytes.NewReader(request.Body))
	if err != nil {
		return answer, errors.New("the route's github_api is not an address")
	}
	out.URL.RawQuery = request.RawQuery
	if !rawMedia.MatchString(accept) {
		accept = "application/vnd.github+json"
	}
	out.Header = http.Header{
		"Authorization": {"Bearer " + c.secret}, "Accept": {accept},
		"Content-Type": {"application/json"}, "User-Agent": {"DisClaw"}, "Graphql-Features": {"merge_queue"},
	}
	response, err := c.roundTrip(out, true)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxGitHubAnswerBytes))
	if err != nil {
		return answer, fmt.Errorf("GitHub's answer is over %d MB or was cut short", maxGitHubAnswerBytes>>20)
	}
	answer = gitHubResponse{response.StatusCode, response.Header, []byte(redact(string(body), c.secret))}
	if answer.status == http.StatusUnauthorized { // gh would tell the agent to log in.
		return answer, fmt.Errorf("the operator's token was rejected by %s. The operator must renew the secret of the route %s in .env", out.URL.Host, c.Name)
	}
	return answer, nil
}

func (c *gitHubCall) query(ctx context.Context, body []byte) ([]byte, error) {
	response, err := c.send(ctx, ghapi.Request{Method: http.MethodPost, Path: ghapi.GraphQLPath, Body: body}, "")
	if err == nil && response.status != http.StatusOK {
		err = fmt.Errorf("status %d: %s", response.status, response.body)
	}
	return response.body, err
}

// roundTrip's errors name only the host, since an address in storage is itself a credential.
func (c *gitHubCall) roundTrip(out *http.Request, trusted bool) (*http.Response, error) {
	egress := c.gateway.policy.Egress
	target, err := hostrule.ParseTarget(out.URL.Host, defaultPort(out.URL))
	dest := destination{scheme: out.URL.Scheme, target: target, trusted: trusted}
	if err == nil {
		dest, err = egress.resolve(out.Context(), dest)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", out.URL.Host, err)
	}
	transport := egress.single
	if trusted {
		transport = egress.pooled
	}
	response, err := transport.RoundTrip(out.WithContext(context.WithValue(out.Context(), destinationKey{}, dest)))
	if err != nil {
		return nil, fmt.Errorf("%s did not answer", out.URL.Host)
	}
	return response, nil
}

// download fetches a log or an artifact from where GitHub says it is, with no token.
func (c *gitHubCall) download(w http.ResponseWriter, r *http.Request, location string) error {
	ctx, cancel := context.WithTimeout(r.Context(), gitHubDownloadTimeout)
	defer cancel()
	api, _ := url.Parse(c.GitHubAPI) // It has just answered.
	out, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil || (out.URL.Scheme != "https" && out.URL.Scheme != api.Scheme) {
		return errors.New("GitHub named no https address for the file")
	}
	response, err := c.roundTrip(out, strings.EqualFold(out.URL.Hostname(), api.Hostname()))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s answered with status %d", out.URL.Host, response.StatusCode)
	case response.ContentLength > maxGitHubFileBytes:
		return fmt.Errorf("the file is over %d MB", maxGitHubFileBytes>>20)
	}
	w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	if _, err := io.Copy(w, http.MaxBytesReader(nil, response.Body, maxGitHubFileBytes)); err != nil {
		panic(http.ErrAbortHandler) // so that gh does not keep a part as the whole
	}
	return nil
}

// writeGitHubError answers as GitHub does, so that gh prints the text.
func writeGitHubError(w http.ResponseWriter, r *http.Request, status int, text string) {
	type problem struct {
		Message string    `json:"message,omitempty"`
		Errors  []problem `json:"errors,omitempty"`
	}
	body := problem{Message: text}
	if r.URL.Path == ghapi.GraphQLPath {
		status, body = http.StatusOK, problem{Errors: []problem{body}}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only when the client has gone.
}

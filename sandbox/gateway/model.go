package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	defaultHost  = "api.anthropic.com"
	messagesPath = "/v1/messages"
	countPath    = "/v1/messages/count_tokens"

	workspaceHeader = "Anthropic-Workspace-Id"

	maxRequestBytes  = 32 << 20 // the service's own limit
	maxResponseBytes = 256 << 20
	maxErrorBytes    = 64 << 10
)

// ErrNoCredential is the failure of a request that was not passed on, since there is no Credential.
var ErrNoCredential = errors.New("DisClaw has no credential for the model")

// A Credential gives access to the model's service.
type Credential struct {
	Kind   CredentialKind
	Secret string
	// WorkspaceID names the Anthropic workspace to bill, for a key that is not scoped to one.
	WorkspaceID string
}

// CredentialKind says how a Credential is presented.
type CredentialKind int

const (
	// APIKey is sent as x-api-key.
	APIKey CredentialKind = iota
	// OAuthToken belongs to a subscription and is sent as a bearer token.
	OAuthToken
	// AuthToken belongs to a compatible service and is sent as a bearer token.
	AuthToken
)

// String keeps the secret out of anything that prints a Credential.
func (Credential) String() string { return "[credential]" }

type ModelOptions struct {
	// BaseURL may end in a path. Empty means Anthropic's service.
	BaseURL string
	// Credential is asked for every request, so that a new one counts at once.
	Credential func() Credential
	// Proxy chooses the proxy for a URL. Nil means none: the environment is never consulted.
	Proxy func(*url.URL) (*url.URL, error)
}

// A Model is the route to the Messages API. Gateways share one, and with it its connections.
type Model struct {
	base       *url.URL
	credential func() Credential
	transport  *http.Transport
}

// NewModel fails only for a BaseURL that is not an HTTP or HTTPS address.
func NewModel(options ModelOptions) (*Model, error) {
	base, err := url.Parse(cmp.Or(options.BaseURL, "https://"+defaultHost))
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, errors.New("the model's address must start with http:// or https:// and name a host")
	}
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: 32,
		ForceAttemptHTTP2:   true,
		// All runs share one HTTP/2 connection, so a dead one must be noticed.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	if options.Proxy != nil {
		transport.Proxy = func(r *http.Request) (*url.URL, error) { return options.Proxy(r.URL) }
	}
	return &Model{base: base, credential: options.Credential, transport: transport}, nil
}

// Close drops the idle connections.
func (m *Model) Close() { m.transport.CloseIdleConnections() }

// isModelRequest is false for a request in proxy form, whichever host it names.
func isModelRequest(r *http.Request) bool {
	path := r.URL.EscapedPath()
	return r.Method == http.MethodPost && r.URL.Host == "" && (path == messagesPath || path == countPath)
}

func (g *Gateway) serveModel(w http.ResponseWriter, r *http.Request, run *Run) {
	defer awaitSlot(r, g.modelSlots)()
	body, ok := readBody(w, r)
	if !ok {
		run.Judged(requestAction(r), false, "it is too large or was cut short")
		return
	}
	request, err := inspectRequest(body, g.policy.WebSearch)
	if err != nil {
		run.Judged(requestAction(r), false, err.Error())
		refuse(w, refusalText("this request to the model", err.Error()))
		return
	}
	if run.Sending != nil {
		run.Sending(r.Context(), body)
	}
	g.policy.Model.forward(w, r, run, body, request)
}

func (m *Model) forward(w http.ResponseWriter, r *http.Request, run *Run, body []byte, request modelRequest) {
	if r.URL.Path == countPath {
		// Counting is free, and the CLI does without it where a service lacks it.
		free := func(context.Context, Usage) (func(), bool) { return func() {}, true }
		run = &Run{Alive: run.Alive, Reserve: free, Meter: func(Usage) {}, Failed: func(Failure) {}}
	}
	credential := m.credential()
	if credential.Secret == "" {
		run.Failed(Failure{Credential: credential, Status: http.StatusUnauthorized, Err: ErrNoCredential})
		writeError(w, http.StatusUnauthorized, "authentication_error", ErrNoCredential.Error())
		return
	}
	release, ok := run.Reserve(r.Context(), request.reservation())
	if !ok {
		refuse(w, refusalText("this request to the model", errOverBudget.Error()))
		return
	}
	call := &modelCall{
		base: m.base, credential: credential, run: run, body: body, client: r.Context(),
		meter: newMeter(request), release: sync.OnceFunc(release),
	}
	defer call.finish() // Deferred, because the proxy panics when either side hangs up.
	proxy := httputil.ReverseProxy{
		Transport:      m.transport,
		Rewrite:        call.rewrite,
		ModifyResponse: call.inspect,
		ErrorHandler:   call.fail,
		FlushInterval:  -1,
		BufferPool:     smallBuffers{},
		ErrorLog:       log.New(io.Discard, "", 0),
	}
	trace := &httptrace.ClientTrace{WroteHeaders: func() { call.billable.Store(true) }}
	proxy.ServeHTTP(w, r.WithContext(httptrace.WithClientTrace(r.Context(), trace)))
}

// smallBuffers suit a stream of short events. The proxy's own would hold 32 KB for each.
type smallBuffers struct{}

func (smallBuffers) Get() []byte { return make([]byte, 4<<10) }
func (smallBuffers) Put([]byte)  {}

func readBody(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	var err error
	if r.ContentLength <= maxRequestBytes {
		if body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes)); err == nil {
			return body, true
		}
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || err == nil {
		writeError(w, http.StatusRequestEntityTooLarge, "request_too_large", fmt.Sprintf("The request is larger than %d MB.", maxRequestBytes>>20))
	} else {
		writeError(w, http.StatusBadRequest, "invalid_request_error", "The request was cut short.")
	}
	return nil, false
}

func (c *modelCall) rewrite(r *httputil.ProxyRequest) {
	r.SetURL(c.base)
	// The transport keeps the reader while the response streams, and a MultiReader lets go of what it has read.
	r.Out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(io.MultiReader(bytes.NewReader(c.body))), nil }
	r.Out.Body, _ = r.Out.GetBody()
	r.Out.ContentLength, r.Out.TransferEncoding, r.Out.Trailer = int64(len(c.body)), nil, nil
	// Without Accept-Encoding and Range the transport asks for gzip and undoes it, so the
	// client cannot choose a form that the meter cannot read.
	for _, name := range []string{"Authorization", "X-Api-Key", "Cookie", "Connection", "Upgrade", "Accept-Encoding", "Range"} {
		r.Out.Header.Del(name)
	}
	// The service must read the body as it was inspected: as plain JSON in UTF-8.
	r.Out.Header.Del("Content-Encoding")
	r.Out.Header.Set("Content-Type", "application/json")
	// The client must not choose whose account pays.
	r.Out.Header.Del(workspaceHeader)
	if c.credential.WorkspaceID != "" {
		r.Out.Header.Set(workspaceHeader, c.credential.WorkspaceID)
	}
	if c.credential.Kind == APIKey {
		r.Out.Header.Set("X-Api-Key", c.credential.Secret)
	} else {
		r.Out.Header.Set("Authorization", "Bearer "+c.credential.Secret)
	}
}

func (c *modelCall) inspect(response *http.Response) error {
	c.body = nil // The request is no longer repeated, and the response can stream for minutes.
	response.Header.Del("Set-Cookie")
	if response.StatusCode >= http.StatusMultipleChoices {
		c.billable.Store(false)
	}
	switch encoding := response.Header.Get("Content-Encoding"); {
	case encoding != "" && encoding != "identity":
		return fmt.Errorf("the response has the encoding %q, which was not asked for", encoding)
	case response.StatusCode >= http.StatusBadRequest:
		c.relayRefusal(response)
		return nil
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("the response has status %d, and redirects are not followed", response.StatusCode)
	}
	c.meter.endWait()
	c.meter.streamed = strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	c.response = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	response.Body = c
	return nil
}

package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"time"
)

const maxErrorBytes = 64 << 10

// A Client calls the server of one installation.
type Client struct {
	http  *http.Client
	token string
}

// Connect finds the server that runs on a DISCLAW_HOME, or returns ErrNotRunning or ErrOff.
func Connect(home string) (*Client, error) {
	address, err := findAddress(home)
	if err != nil {
		return nil, err
	}
	token, err := readToken(home)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: 5 * time.Second}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, network, address)
		},
		DisableKeepAlives: true,
	}
	return &Client{http: &http.Client{Transport: transport}, token: token}, nil
}

// InProcess returns a Client whose calls a handler answers, with no network.
func InProcess(handler http.Handler) *Client {
	return &Client{http: &http.Client{Transport: handlerTransport{handler}}}
}

// A handlerTransport returns only once the handler has, so no work outlasts a call.
type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if request.Body == nil {
		request.Body = http.NoBody
	}
	defer request.Body.Close()
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// Call sends in as JSON, unless it is nil, and reads the answer into out. A refusal is an *Error.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // which could make a text six times as long
		if err := encoder.Encode(in); err != nil {
			return err
		}
	}
	return c.send(ctx, method, path, "application/json", &body, out)
}

func call[Out any](ctx context.Context, c *Client, method, path string, in any) (out Out, err error) {
	err = c.Call(ctx, method, path, in, &out)
	return out, err
}

func (c *Client) send(ctx context.Context, method, path, contentType string, body io.Reader, out any) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://localhost"+path, body)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {contentType}}
	response, err := c.http.Do(request)
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("DisClaw does not answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		refusal := &Error{Status: response.StatusCode, Message: "DisClaw answered " + response.Status}
		_ = json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(refusal) // if this fails, the status is the message
		return refusal
	}
	return json.NewDecoder(response.Body).Decode(out)
}

// Login returns a new link to the dashboard.
func (c *Client) Login(ctx context.Context) (Login, error) {
	return call[Login](ctx, c, http.MethodPost, "/api/v1/logins", nil)
}

// Health returns an *Error if anything is unreachable, or is stuck and needs a person.
func (c *Client) Health(ctx context.Context) (Health, error) {
	return call[Health](ctx, c, http.MethodGet, "/healthz", nil)
}

// Stuck lists the work that makes no progress.
func (c *Client) Stuck(ctx context.Context) (StuckList, error) {
	return call[StuckList](ctx, c, http.MethodGet, "/api/v1/stuck", nil)
}

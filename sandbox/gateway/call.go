package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"
)

// A Failure is a request that the model's service refused or did not answer.
type Failure struct {
	// Credential is the one that the request carried.
	Credential Credential
	// Status is 0 when there was no usable response.
	Status int
	// Err is the cause, for the log.
	Err error
	// RetryAt is when the service said to try again, if it did.
	RetryAt time.Time
}

// A modelCall is one request on its way to the model. It also serves as the response's body.
type modelCall struct {
	base       *url.URL
	credential Credential
	run        *Run
	body       []byte

	billable atomic.Bool // the service has seen the request and has not refused it
	response io.ReadCloser
	meter    meter
}

func (c *modelCall) Read(p []byte) (int, error) {
	n, err := c.response.Read(p)
	if n > 0 {
		c.run.Alive()
		c.meter.feed(p[:n])
	}
	return n, err
}

func (c *modelCall) Close() error { return c.response.Close() }

func (c *modelCall) charge() {
	if c.billable.Load() {
		c.run.Meter(c.meter.total(len(c.body)))
	}
}

// relayRefusal passes an error response on without the secret, which some services quote.
func (c *modelCall) relayRefusal(response *http.Response) {
	// The status is what matters, so a body that breaks off is passed on as far as it came.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	_ = response.Body.Close()
	if c.credential.Secret != "" {
		body = bytes.ReplaceAll(body, []byte(c.credential.Secret), []byte(c.credential.String()))
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))

	var parsed apiError
	if json.Unmarshal(body, &parsed) != nil || parsed.Error.Message == "" {
		parsed.Error.Message = response.Status
	}
	c.run.Failed(Failure{Credential: c.credential, Status: response.StatusCode, Err: errors.New(parsed.Error.Message), RetryAt: retryAt(response.Header)})
}

func (c *modelCall) fail(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() != nil {
		panic(http.ErrAbortHandler)
	}
	c.billable.Store(false) // An outage must not use up a budget.
	c.run.Failed(Failure{Credential: c.credential, Err: err})
	writeError(w, http.StatusBadGateway, "api_error", "DisClaw got no usable response from the model's service.")
}

func retryAt(header http.Header) time.Time {
	// A subscription's reset time comes with every response, but counts only once it is used up.
	if header.Get("Anthropic-Ratelimit-Unified-Status") == "rejected" {
		if unix, err := strconv.ParseInt(header.Get("Anthropic-Ratelimit-Unified-Reset"), 10, 64); err == nil {
			return time.Unix(unix, 0)
		}
	}
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return at
	}
	var latest time.Time
	for _, limit := range []string{"Requests", "Tokens", "Input-Tokens", "Output-Tokens"} {
		prefix := "Anthropic-Ratelimit-" + limit
		at, _ := time.Parse(time.RFC3339, header.Get(prefix+"-Reset"))
		if header.Get(prefix+"-Remaining") == "0" && at.After(latest) {
			latest = at
		}
	}
	return latest
}

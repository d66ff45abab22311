package gateway

import (
	"bytes"
	"cmp"
	"context"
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
	// Code is the service's name for the cause, if it gave one.
	Code string
	// UsageLimit names the subscription's limit that is used up, if one is.
	UsageLimit string
	// RetryAt is when the service said to try again, if it did.
	RetryAt time.Time
}

// chargeEvery is how many tokens a stream may write before it is charged and checked against the budgets again.
const chargeEvery = 1000

var errOverBudget = errors.New("a budget is used up")

// A modelCall is one request on its way to the model. It also serves as the response's body.
type modelCall struct {
	base       *url.URL
	credential Credential
	run        *Run
	body       []byte
	client     context.Context // ends when the client hangs up

	billable atomic.Bool // the service has seen the request and has not refused it
	response io.ReadCloser
	meter    meter
	charged  Usage
	// release gives up the request's reservation. It may be repeated.
	release func()
}

// Read charges before it passes the bytes on, so that a crash of ours loses little, and the
// client's next request is judged with this one counted.
func (c *modelCall) Read(p []byte) (int, error) {
	m := &c.meter
	m.addUnseenTime()
	n, err := c.response.Read(p)
	m.endWait()
	if n > 0 {
		c.run.Alive()
		m.feed(p[:n])
	}
	if err != nil {
		m.readPending()
	}
	switch {
	case !m.started:
		if m.failure != "" || err != nil && m.outputBytes == 0 && c.client.Err() == nil {
			c.failedToStart()
		}
	case m.final, c.charged == Usage{}:
		c.charge()
	case m.output() >= c.charged.OutputTokens+chargeEvery:
		c.charge()
		release, ok := c.run.Reserve(c.client, Usage{})
		if !ok {
			return n, errOverBudget
		}
		release()
	}
	m.endWait()
	return n, err
}

func (c *modelCall) Close() error { return c.response.Close() }

// failedToStart is for a failure after the status 200, which costs no more than one before it.
func (c *modelCall) failedToStart() {
	if c.billable.Swap(false) {
		cause := cmp.Or(c.meter.failure, "the response ended before the model began")
		c.run.Failed(Failure{Credential: c.credential, Err: errors.New(redact(cause, c.credential.Secret))})
	}
}

// charge tells the Run what has been used since it was last told.
func (c *modelCall) charge() {
	if total := c.meter.total(); total != c.charged {
		c.run.Meter(total.plus(c.charged, -1))
		c.charged = total
	}
	c.release()
}

// finish charges the rest, however the request ended.
func (c *modelCall) finish() {
	defer c.release()
	if c.response == nil {
		c.meter.endWait()
	} else {
		c.meter.addUnseenTime()
	}
	if c.meter.readPending(); c.billable.Load() || c.meter.started {
		c.charge()
	}
}

// relayRefusal passes an error response on without the secret, which some services quote.
func (c *modelCall) relayRefusal(response *http.Response) {
	// The status is what matters, so a body that breaks off is passed on as far as it came.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	_ = response.Body.Close()
	body = []byte(redact(string(body), c.credential.Secret))
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))

	var parsed apiError
	_ = json.Unmarshal(body, &parsed) // a proxy's answer need not be JSON
	c.run.Failed(Failure{
		Credential: c.credential, Status: response.StatusCode, Err: errors.New(cmp.Or(parsed.Error.Message, response.Status)),
		Code: parsed.Error.Details.Code, UsageLimit: usageLimit(response.Header), RetryAt: retryAt(response.Header),
	})
}

func (c *modelCall) fail(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() != nil {
		panic(http.ErrAbortHandler)
	}
	c.billable.Store(false) // An outage must not use up a budget.
	c.run.Failed(Failure{Credential: c.credential, Err: err})
	writeError(w, http.StatusBadGateway, "api_error", "DisClaw got no usable response from the model's service.")
}

// UnnamedLimit is the Failure.UsageLimit of a limit that the service did not name.
const UnnamedLimit = "unnamed"

func usageLimit(header http.Header) string {
	if header.Get("Anthropic-Ratelimit-Unified-Status") != "rejected" {
		return ""
	}
	return cmp.Or(header.Get("Anthropic-Ratelimit-Unified-Representative-Claim"), UnnamedLimit)
}

func retryAt(header http.Header) time.Time {
	// A subscription's reset time comes with every response, but counts only once it is used up.
	if usageLimit(header) != "" {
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

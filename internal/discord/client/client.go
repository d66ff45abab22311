// Package client speaks Discord's REST and gateway protocols, version 10, and caches what Discord
// says about the server.
//
// It uses discordgo's types where they serve. The others are its own, because discordgo's lack fields
// that we need, and fail on a whole message when they meet a component that they do not know.
// It sends requests itself, because discordgo spins on some 429s and sleeps through the context on others.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"golang.org/x/time/rate"

	"github.com/disclaw/disclaw/internal/retry"
)

const (
	userAgent      = "DiscordBot (https://github.com/disclaw/disclaw, 1)"
	requestTimeout = 2 * time.Minute // long enough for an upload on a slow line
	connectTimeout = 15 * time.Second
	answerTimeout  = 20 * time.Second
	maxAnswerBytes = 32 << 20

	// maxRateLimitWait is how long one call waits for rate limits before it returns an Error.
	maxRateLimitWait = 30 * time.Second
	minLimitWait     = 50 * time.Millisecond
	defaultLimitWait = time.Second // for a 429 that does not say how long
	maxLimitWait     = time.Hour

	// Together these stay within the global limit of 50 requests in any second.
	globalRate, globalBurst = 45, 5
)

// A Client makes requests as one bot. It waits out rate limits and repeats nothing else.
type Client struct {
	token     string
	base      string
	transport *http.Transport

	// readyTimeout bounds the time from opening the gateway to READY or RESUMED.
	readyTimeout time.Duration
	connected    atomic.Bool

	self atomic.Pointer[discordgo.User]

	clockOffset atomic.Int64 // Discord's clock minus ours
	globalPause atomic.Int64 // Unix nanoseconds at which a global 429 ends
	routes      sync.Map     // route key to *route
	// globalPace is set at the first global 429, since Discord may have raised this bot's limit. Without it all
	// waiting routes would try again at once, and 10,000 refusals in ten minutes get an address banned.
	globalPace atomic.Pointer[rate.Limiter]
}

// A route is a set of requests that share a rate limit. They are sent one at a time.
type route struct {
	turn        chan struct{}
	pausedUntil time.Time
	// exempt is set for the routes of an interaction, which the global limit does not cover.
	exempt bool
}

// New returns a client for the API at base, such as https://discord.com/api. proxy may be nil.
func New(token, base string, proxy func(*url.URL) (*url.URL, error)) *Client {
	transport := &http.Transport{
		DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: answerTimeout,
		IdleConnTimeout:       90 * time.Second,
		MaxIdleConnsPerHost:   16,
	}
	if proxy != nil {
		transport.Proxy = func(r *http.Request) (*url.URL, error) { return proxy(r.URL) }
	}
	return &Client{token: token, base: strings.TrimRight(base, "/") + "/v10", transport: transport, readyTimeout: 20 * time.Second}
}

// CloseIdleConnections frees the connections that no request uses.
func (c *Client) CloseIdleConnections() { c.transport.CloseIdleConnections() }

// DiscordTime translates a reading of our clock into one of Discord's, to within a few seconds.
func (c *Client) DiscordTime(t time.Time) time.Time {
	// The Date header has whole seconds, so a small difference says nothing.
	return t.Add(time.Duration(c.clockOffset.Load()).Truncate(2 * time.Second))
}

func call[T any](ctx context.Context, c *Client, method, path string, body any) (T, error) {
	var result T
	answer, err := c.do(ctx, method, path, body)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(answer, &result); err != nil {
		return result, fmt.Errorf("reading Discord's answer: %w", err)
	}
	return result, nil
}

func (c *Client) send(ctx context.Context, method, path string, body any) error {
	_, err := c.do(ctx, method, path, body)
	return err
}

func (c *Client) do(ctx context.Context, method, path string, body any) ([]byte, error) {
	contentType, payload, err := encode(body)
	if err != nil {
		return nil, err
	}
	r := c.routeOf(method, path)
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	giveUp := time.Now().Add(maxRateLimitWait)
	for {
		wait := time.Until(r.pausedUntil)
		if !r.exempt {
			wait = max(wait, time.Until(time.Unix(0, c.globalPause.Load())))
		}
		if wait > time.Until(giveUp) {
			return nil, &Error{Status: http.StatusTooManyRequests, Message: "rate limited for " + wait.Round(time.Second).String()}
		}
		if wait > 0 && !retry.Sleep(ctx, wait) {
			return nil, ctx.Err()
		}
		if pace := c.globalPace.Load(); pace != nil && !r.exempt && !retry.Sleep(ctx, pace.Reserve().Delay()) {
			return nil, ctx.Err()
		}
		answer, err := c.exchange(ctx, r, method, path, contentType, payload)
		if StatusOf(err) != http.StatusTooManyRequests || Is(err, discordgo.ErrCodeMaximumNumberOfEditsToMessagesOlderThanOneHourReached) {
			return answer, err
		}
	}
}

// exchange sends one request, and notes what the answer says about Discord's clock and the rate limits.
func (c *Client) exchange(ctx context.Context, r *route, method, path, contentType string, payload []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(payload))
	if err != nil {
		return nil, redact(err)
	}
	request.Header = http.Header{"Authorization": {"Bot " + c.token}, "User-Agent": {userAgent}}
	if payload != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := (&http.Client{Transport: c.transport, Timeout: requestTimeout}).Do(request)
	if err != nil {
		return nil, redact(err)
	}
	defer func() { _ = response.Body.Close() }()
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.clockOffset.Store(int64(time.Until(date)))
	}
	answer, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswerBytes))
	c.noteLimit(r, response, answer)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, newError(response.StatusCode, answer)
	}
	return answer, err
}

// noteLimit pauses a route that has no request left or was answered with a 429, and all routes after a global 429.
func (c *Client) noteLimit(r *route, response *http.Response, answer []byte) {
	var limit struct {
		Seconds float64 `json:"retry_after"`
		Global  bool    `json:"global"`
		Code    int     `json:"code"`
	}
	switch header := response.Header; {
	case response.StatusCode == http.StatusTooManyRequests:
		limit.Global = header.Get("X-RateLimit-Global") != ""
		limit.Seconds, _ = strconv.ParseFloat(header.Get("Retry-After"), 64)
		_ = json.Unmarshal(answer, &limit) // Cloudflare's 429 has only the header
		if limit.Code == discordgo.ErrCodeMaximumNumberOfEditsToMessagesOlderThanOneHourReached {
			return // newer messages may still be edited
		}
		r.pausedUntil = time.Now().Add(defaultLimitWait)
	case header.Get("X-RateLimit-Remaining") == "0":
		limit.Seconds, _ = strconv.ParseFloat(header.Get("X-RateLimit-Reset-After"), 64)
	}
	if limit.Seconds > 0 {
		r.pausedUntil = time.Now().Add(max(time.Duration(min(limit.Seconds, maxLimitWait.Seconds())*float64(time.Second)), minLimitWait))
	}
	if limit.Global {
		c.globalPause.Store(r.pausedUntil.UnixNano())
		c.globalPace.CompareAndSwap(nil, rate.NewLimiter(globalRate, globalBurst))
	}
}

func (c *Client) routeOf(method, path string) *route {
	fresh := &route{turn: make(chan struct{}, 1)}
	path, _, _ = strings.Cut(path, "?")
	segments := strings.Split(path, "/")[1:]
	if segments[0] == "interactions" || segments[0] == "webhooks" {
		fresh.exempt = true
		return fresh // used once or twice, so not worth keeping
	}
	// Only the first id counts: channels/1/messages/2 and channels/1/messages/3 share a limit.
	key := method + " " + strings.Join(segments[:min(3, len(segments))], "/")
	if len(segments) > 4 {
		key = segments[1] + " " + segments[4] // adding and removing reactions share one too
	}
	known, _ := c.routes.LoadOrStore(key, fresh)
	return known.(*route)
}

func encode(body any) (contentType string, payload []byte, err error) {
	if body == nil {
		return "", nil, nil
	}
	if message, ok := body.(messageBody); ok && len(message.uploads) > 0 {
		return discordgo.MultipartBodyWithJSON(message, message.uploads)
	}
	payload, err = json.Marshal(body)
	return "application/json", payload, err
}

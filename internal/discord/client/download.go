package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

var (
	errStalled = errors.New("the download stalled")
	errBadLink = errors.New("the attachment's link is not an https address")
)

// Download opens an attachment. It sends no token and follows no redirect. It gives up when either
// context ends, when nothing has come for stallLimit, and on a trickle that outlasts requestTimeout.
func (c *Client) Download(ctx, fetching context.Context, link string, stallLimit time.Duration) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	stall := time.AfterFunc(stallLimit, func() { cancel(errStalled) })
	unhook := context.AfterFunc(fetching, func() { cancel(nil) })
	end := func() {
		unhook()
		stall.Stop()
		cancel(nil)
	}
	body, err := c.fetch(ctx, link)
	if err != nil {
		end()
		return nil, err
	}
	return &download{body: body, end: end, stall: stall, stallLimit: stallLimit}, nil
}

// IsDiscordLink reports whether a link leads to one of Discord's hosts for files, or to that of the API.
func (c *Client) IsDiscordLink(link string) bool {
	parsed, err := url.Parse(link)
	if err != nil || parsed.User != nil {
		return false
	}
	return parsed.Host == "cdn.discordapp.com" || strings.HasSuffix(parsed.Host, ".discordapp.net") || strings.HasPrefix(c.base, parsed.Scheme+"://"+parsed.Host+"/")
}

func (c *Client) fetch(ctx context.Context, link string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	// Plain http will do only where the API itself is reached that way.
	if err != nil || (request.URL.Scheme != "https" && !strings.HasPrefix(c.base, "http:")) {
		return nil, errBadLink
	}
	request.Header.Set("User-Agent", userAgent)
	plain := http.Client{
		Transport: c.transport, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := plain.Do(request)
	if err != nil {
		return nil, redact(err)
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the download was answered with status %d", response.StatusCode)
	}
	return response.Body, nil
}

type download struct {
	body       io.ReadCloser
	end        func()
	stall      *time.Timer
	stallLimit time.Duration
}

func (d *download) Read(p []byte) (int, error) {
	d.stall.Reset(d.stallLimit)
	return d.body.Read(p)
}

func (d *download) Close() error {
	defer d.end()
	return d.body.Close()
}

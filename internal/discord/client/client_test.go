package client

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func serve(t *testing.T, handler http.HandlerFunc) (*Client, *atomic.Int32) {
	t.Helper()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return New("token", server.URL+"/api/", nil), &requests
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestShortRateLimitsAreWaitedOut(t *testing.T) {
	for _, body := range []string{`{"retry_after":0.1}`, `{"message":"no time given"}`, `<html>blocked</html>`} {
		t.Run(body, func(t *testing.T) {
			t.Parallel()
			until := time.Now().Add(time.Hour)
			client, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
				now := time.Now()
				if soon := now.Add(90 * time.Millisecond); soon.Before(until) {
					until = soon
				}
				if now.Before(until) {
					answer(http.StatusTooManyRequests, body)(w, r)
				}
			})
			require.NoError(t, client.Typing(t.Context(), "1"))
			require.EqualValues(t, 2, requests.Load())
		})
	}
}

func TestLongRateLimitIsRememberedAndNotFinal(t *testing.T) {
	for body, wantRequests := range map[string]int{`{"retry_after":600}`: 2, `{"retry_after":600,"global":true}`: 1} {
		client, requests := serve(t, answer(http.StatusTooManyRequests, body))
		for _, channel := range []string{"1", "1", "2"} {
			err := client.Typing(t.Context(), channel)
			require.ErrorContains(t, err, "rate limited")
			_, final := Refusal(err)
			require.False(t, final)
		}
		require.EqualValues(t, wantRequests, requests.Load())
	}
}

func TestWaitForAnEmptyBucketEndsWithTheContext(t *testing.T) {
	client, requests := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset-After", "25")
	})
	require.NoError(t, client.React(t.Context(), "1", "2", "👀"))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, client.Unreact(ctx, "1", "3", "✅"), context.DeadlineExceeded)
	require.EqualValues(t, 1, requests.Load())
}

func TestFailedRequestIsSentOnceAndNamesNoToken(t *testing.T) {
	for _, handler := range []http.HandlerFunc{
		answer(http.StatusBadGateway, "<html>"),
		answer(http.StatusNotFound, `{"code":10062}`),
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		client, requests := serve(t, handler)
		err := client.Defer(t.Context(), Interaction{ID: "1", Token: "secret"}, false)
		require.Error(t, err)
		require.NotContains(t, err.Error(), "secret")
		require.EqualValues(t, 1, requests.Load())
	}
}

func TestRequestsAndTheSocketUseTheProxy(t *testing.T) {
	seen := make(chan string, 16)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Method + " " + r.URL.Path
		_, _ = io.WriteString(w, `{"url":"ws://`+r.Host+`"}`)
	}))
	defer proxy.Close()
	direct, requests := serve(t, answer(http.StatusOK, "{}"))
	client := New("token", direct.base[:len(direct.base)-len("/v10")], func(*url.URL) (*url.URL, error) { return url.Parse(proxy.URL) })

	listen(t, client)
	require.Equal(t, "GET /api/v10/gateway/bot", next(t, seen))
	require.Equal(t, "CONNECT ", next(t, seen))
	require.Zero(t, requests.Load())
}

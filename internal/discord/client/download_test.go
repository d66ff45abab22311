package client

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDownload(t *testing.T) {
	// Every link leads to a port that is closed, so only the proxy can answer.
	origin := httptest.NewServer(nil)
	origin.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/file", http.StatusFound)
		case "/half":
			_, _ = io.WriteString(w, "half")
			assert.NoError(t, http.NewResponseController(w).Flush())
			<-r.Context().Done()
		default:
			_, _ = io.WriteString(w, r.URL.RawQuery)
		}
	}))
	defer proxy.Close()
	read := func(base, path string, stallLimit time.Duration) (string, error) {
		client := New("token", base, func(*url.URL) (*url.URL, error) { return url.Parse(proxy.URL) })
		defer client.CloseIdleConnections()
		body, err := client.Download(t.Context(), t.Context(), origin.URL+path, stallLimit)
		if err != nil {
			return "", err
		}
		defer func() { _ = body.Close() }()
		data, err := io.ReadAll(body)
		return string(data), err
	}

	text, err := read(origin.URL, "/file?ex=1&hm=2&", time.Minute)
	require.NoError(t, err)
	require.Equal(t, "ex=1&hm=2&", text)
	_, err = read(origin.URL, "/moved", time.Minute)
	require.ErrorContains(t, err, "302")
	_, err = read(origin.URL, "/half", 300*time.Millisecond)
	require.ErrorIs(t, err, errStalled)
	_, err = read("https://"+origin.Listener.Addr().String(), "/file", time.Minute)
	require.ErrorIs(t, err, errBadLink)
}

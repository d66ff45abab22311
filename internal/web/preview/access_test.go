package preview

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestWithoutItsOwnLinkNothingIsServedOrStarted(t *testing.T) {
	withFixture(t, "", hello, func(t *testing.T, f *fixture) {
		link := f.link("a")
		_, key, _ := strings.Cut(link, "key=")
		for name, got := range map[string]answer{
			"no link":             f.get("http://a.localhost:7979/"),
			"no key":              f.get("http://a.localhost:7979/.disclaw/open"),
			"another person":      f.get(strings.Replace(link, "key=a.1.", "key=a.operator.", 1)),
			"another preview":     f.get(strings.Replace(link, "//a.", "//b.", 1)),
			"a link as a cookie":  f.get("http://a.localhost:7979/", "Cookie", cookieName+"="+key),
			"the chat's unfurler": f.get(link, "User-Agent", "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)"),
		} {
			assert.Equal(t, http.StatusUnauthorized, got.status, name)
			assert.Contains(t, got.body, "/preview", name)
		}
		assert.Equal(t, http.StatusMisdirectedRequest, f.get("http://rebound.example.org:7979/").status)
		assert.Zero(t, f.dials+f.tries+f.touches)
		assert.Equal(t, "hello", f.get(link, navigation...).body)
		assert.Equal(t, 1, f.tries)
	})
}

func TestALinkSurvivesARestartAndExpires(t *testing.T) {
	withFixture(t, "", hello, func(t *testing.T, f *fixture) {
		link := f.link("a")
		f.Close()
		f.Server = New(f.core, f.opts)
		simcore.Pass(linkTTL - time.Minute)
		f.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		cookie, err := http.ParseSetCookie(f.get(link).header.Get("Set-Cookie"))
		require.NoError(t, err)
		assert.True(t, cookie.HttpOnly)
		assert.Equal(t, "hello", f.get("http://a.localhost:7979/").body)

		simcore.Pass(time.Minute)
		assert.Equal(t, http.StatusUnauthorized, f.get(link).status)
		assert.Equal(t, http.StatusUnauthorized, f.get("http://a.localhost:7979/", "Cookie", cookie.Name+"="+cookie.Value).status)
	})
}

// streams echoes on a WebSocket at /socket, and never ends its answer at /stream.
func streams(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/socket":
		socket, err := (&websocket.Upgrader{}).Upgrade(w, r, nil) // which refuses an Origin other than the Host
		for err == nil {
			var text []byte
			if _, text, err = socket.ReadMessage(); err == nil {
				err = socket.WriteMessage(websocket.TextMessage, text)
			}
		}
	case "/stream":
		hello(w, r)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
}

func TestLosingAccessEndsRequestsStreamsAndWebSockets(t *testing.T) {
	for name, test := range map[string]struct {
		lose   func(*fixture)
		within time.Duration
		status int
	}{
		"revoked": {func(f *fixture) {
			_, err := f.core.Revoke(f.t.Context(), orchestrator.Operator(), annsPermit)
			require.NoError(f.t, err)
		}, viewTTL, http.StatusForbidden},
		"lost role":     {func(f *fixture) { f.chat.Change(orchestrator.Person{ID: ann.ID}) }, rolesTTL + viewTTL, http.StatusForbidden},
		"unknown roles": {func(f *fixture) { f.chat.SetAway(true) }, rolesTTL + viewTTL, http.StatusServiceUnavailable},
		"stopped":       {func(f *fixture) { f.change(func() { f.isStopped = true }) }, 2 * viewTTL, http.StatusGone},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, "", streams, func(t *testing.T, f *fixture) {
				origin, link := f.open(), f.link("a")
				dialer := websocket.Dialer{NetDialContext: f.dialFront, Jar: f.client.Jar}
				socket, upgrade, err := dialer.Dial("ws://a.localhost:7979/socket", http.Header{"Origin": {origin}})
				require.NoError(t, err)
				defer upgrade.Body.Close()
				defer socket.Close()
				stream, err := f.client.Get(origin + "/stream")
				require.NoError(t, err)
				defer stream.Body.Close()
				_, err = io.ReadFull(stream.Body, make([]byte, len("hello")))
				require.NoError(t, err)
				simcore.Pass(time.Minute)
				require.NoError(t, socket.WriteMessage(websocket.TextMessage, []byte("ping")))
				_, echo, err := socket.ReadMessage()
				require.NoError(t, err)
				require.Equal(t, "ping", string(echo))

				test.lose(f)
				lost := time.Now()
				_, _, err = socket.ReadMessage()
				assert.Error(t, err)
				_, err = io.ReadAll(stream.Body)
				assert.Error(t, err)
				assert.LessOrEqual(t, time.Since(lost), test.within)
				assert.Equal(t, test.status, f.get(origin).status)
				assert.Equal(t, test.status, f.get(link).status)
			})
		})
	}
}

func TestOtherOriginsCanOnlyLink(t *testing.T) {
	withFixture(t, "", hello, func(t *testing.T, f *fixture) {
		origin := f.open()
		for _, headers := range [][]string{
			{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "image"}, {"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "iframe"},
			{"Origin", "http://b.localhost:7979"}, {"Origin", "http://a.localhost:3000"}, {"Origin", "null"},
			{"Sec-Fetch-Site", "same-origin", "Service-Worker", "script"},
		} {
			assert.Equal(t, http.StatusForbidden, f.get(origin, headers...).status, headers)
		}
		assert.Equal(t, http.StatusForbidden, f.send(http.MethodPost, origin, nil, navigation...).status)
		assert.Equal(t, "hello", f.send(http.MethodPost, origin, nil, "Origin", origin).body)
	})
}

func TestTheSharedOriginOpensOnlyOnceItIsErased(t *testing.T) {
	withFixture(t, sharedURL, hello, func(t *testing.T, f *fixture) {
		link := f.link("a")
		_, key, _ := strings.Cut(link, "key=")
		post := func(step, key string) answer {
			return f.send(http.MethodPost, sharedURL+ownPath+step, strings.NewReader(url.Values{"key": {key}}.Encode()),
				"Content-Type", "application/x-www-form-urlencoded")
		}
		page := f.get(link, navigation...)
		assert.Equal(t, sharedURL+"/.disclaw/switch", page.url)
		assert.Contains(t, page.body, key)
		assert.NotContains(t, f.get(page.url, "Sec-Fetch-Site", "same-origin", "Sec-Fetch-Dest", "empty").body, key)
		assert.Equal(t, http.StatusUnauthorized, post("erase", "guess").status)
		assert.Equal(t, `"cache", "cookies", "storage"`, post("erase", key).header.Get("Clear-Site-Data"))
		assert.Contains(t, post("enter", key).body, "did not erase", "for a client that ignores the header")
		assert.Equal(t, http.StatusUnauthorized, f.get(sharedURL).status)

		address, _ := url.Parse(sharedURL)
		f.client.Jar.SetCookies(address, []*http.Cookie{{Name: nextCookie, MaxAge: -1}})
		assert.Equal(t, http.StatusOK, post("enter", key).status)
		assert.Equal(t, "hello", f.get(f.link("a"), navigation...).body, "the same preview keeps its data")
		assert.Equal(t, page.url, f.get(f.link("b"), navigation...).url)
		assert.Equal(t, http.StatusMisdirectedRequest, f.get("http://a.localhost:7979/").status)
	})
}

func TestALinkAsksTheChatAtMostOnceASecond(t *testing.T) {
	withFixture(t, "", hello, func(t *testing.T, f *fixture) {
		f.open()
		f.chat.SetAway(true)
		assert.Equal(t, http.StatusOK, f.get(f.link("a")).status)
		simcore.Pass(time.Second)
		assert.Equal(t, http.StatusServiceUnavailable, f.get(f.link("a")).status)
	})
}

func TestOnASharedListenerTheDashboardKeepsItsName(t *testing.T) {
	for _, test := range []struct{ previewURL, dashboardURL, previewHost, dashboardHost string }{
		{"", "http://127.0.0.1:7878", "a.localhost:7878", "localhost:7878"},
		{"", "http://disclaw.localhost:7878", "a.localhost:7878", "Disclaw.localhost:7878"},
		{sharedURL, "https://machine.example", "machine.example:8443", "machine.example"},
	} {
		server := New(nil, Options{URL: test.previewURL, Home: t.TempDir()})
		t.Cleanup(server.Close)
		for host, want := range map[string]int{test.previewHost: http.StatusUnauthorized, test.dashboardHost: http.StatusOK} {
			got := httptest.NewRecorder()
			server.Before(http.HandlerFunc(hello), test.dashboardURL).ServeHTTP(got, httptest.NewRequest(http.MethodGet, "http://"+host+"/", nil))
			assert.Equal(t, want, got.Code, host)
		}
	}
}

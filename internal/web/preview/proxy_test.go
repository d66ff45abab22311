package preview

import (
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/sim/simcore"
)

func TestTheAppSeesItselfOnLocalhostAndNothingOfOurs(t *testing.T) {
	withFixture(t, "", func(w http.ResponseWriter, r *http.Request) { _ = r.Write(w) }, func(t *testing.T, f *fixture) {
		link := f.link("a")
		assert.NotContains(t, f.get(link, "Referer", link).body, "disclaw")
		origin := f.open()
		seen := f.get(origin+"/a%2Fb?x=1;y", "Origin", origin, "Referer", origin+"/from", "Cookie", `theme={"a":1}`,
			"X-Forwarded-Host", "elsewhere", "Tailscale-User-Login", "elsewhere").body
		for _, want := range []string{
			"GET /a%2Fb?x=1;y ", "Host: localhost:5173\r", "Origin: http://localhost:5173\r", "Referer: http://localhost:5173/from\r", `Cookie: theme={"a":1}` + "\r",
		} {
			assert.Contains(t, seen, want)
		}
		assert.NotContains(t, seen, "disclaw")
		assert.NotContains(t, seen, "elsewhere")
		assert.Equal(t, 1, f.dials, "the connection is kept")
	})
}

func TestRedirectsToTheAppsPortLeadBackToThePreview(t *testing.T) {
	withFixture(t, "", func(w http.ResponseWriter, r *http.Request) { w.Header().Set("Location", r.FormValue("to")) }, func(t *testing.T, f *fixture) {
		origin := f.open()
		for to, want := range map[string]string{
			"http://localhost:5173/a?b#c": origin + "/a?b#c", "//127.0.0.1:5173/": origin + "/", "http://[::1]:5173": origin,
			"/next": "/next", "https://example.com:5173/": "https://example.com:5173/",
		} {
			assert.Equal(t, want, f.get(origin+"/?to="+strings.ReplaceAll(to, "#", "%23")).header.Get("Location"))
		}
	})
}

func TestTheAppCannotLoosenThePolicyOrSetOurCookie(t *testing.T) {
	withFixture(t, "", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", "<https://elsewhere.example>; rel=preconnect")
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Content-Security-Policy", "default-src *")
		w.Header().Set("Connection", "Content-Security-Policy, Cross-Origin-Resource-Policy")
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header()["Set-Cookie"] = []string{cookieName + "=x", "=" + cookieName + "=x", "id=1; DOMAIN = localhost; HttpOnly"}
	}, func(t *testing.T, f *fixture) {
		origin := f.open()
		got := f.get(origin).header
		assert.Equal(t, "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: ws://a.localhost:7979 https://cdn.example.com wss://cdn.example.com; "+
			"form-action 'self'; frame-ancestors 'self'", got.Get("Content-Security-Policy"))
		assert.Equal(t, "same-origin", got.Get("Cross-Origin-Resource-Policy"))
		assert.Empty(t, got.Get("Access-Control-Allow-Origin"))
		assert.Equal(t, []string{"id=1; HttpOnly"}, got["Set-Cookie"])

		request, _ := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
			Got1xxResponse: func(int, textproto.MIMEHeader) error { return io.ErrUnexpectedEOF },
		}), http.MethodGet, origin, nil)
		response, err := f.client.Do(request)
		require.NoError(t, err, "hints were passed on")
		require.NoError(t, response.Body.Close())
	})
}

func TestThePolicyNamesNoHostOfThePersonsOwnMachine(t *testing.T) {
	assert.Equal(t, " https://*.example.com wss://*.example.com https://a.example:8443 wss://a.example:8443", sourcesOf([]string{
		"*.Example.com", "a.example:8443", "127.0.0.1:7878", "[::1]:443", "localhost:7878", "b.localhost:7979", "*.localhost", "nas", "a.example; script-src *",
	}))
}

func TestOnlyAPageFromExpressGetsTheSocketScript(t *testing.T) {
	withFixture(t, "", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Powered-By", r.FormValue("by"))
		_, _ = io.WriteString(w, r.FormValue("doctype")+"<html></html>")
	}, func(t *testing.T, f *fixture) {
		origin := f.open()
		assert.Regexp(t, `(?s)^<!DOCTYPE html><script>.*</script><html></html>$`, f.get(origin+"/?by=Express&doctype=<!DOCTYPE+html>", navigation...).body)
		assert.Regexp(t, `(?s)^<html></html><script>.*'5173'.*</script>$`, f.get(origin+"/?by=Express", navigation...).body)
		assert.Equal(t, "<html></html>", f.get(origin+"/?by=Express").body)
		assert.Equal(t, "<html></html>", f.get(origin+"/?by=Next.js", navigation...).body)
	})
}

func TestAPageSaysWhatStateThePreviewIsIn(t *testing.T) {
	withFixture(t, "", hello, func(t *testing.T, f *fixture) {
		f.preview.State, f.waitingToDial = preview.Starting, make(chan struct{})
		origin := f.open()
		starting := f.get(origin, navigation...)
		assert.Contains(t, starting.body, "is starting")
		assert.Equal(t, "1", starting.header.Get("Refresh"))
		close(f.waitingToDial)
		assert.Equal(t, "hello", f.get(origin, navigation...).body)

		f.change(func() {
			f.preview.State, f.preview.Failure, f.preview.Output = preview.Failed, "It exited with code 1.", "<script>"
		})
		failed := f.get(origin, navigation...)
		assert.Equal(t, http.StatusBadGateway, failed.status)
		assert.Contains(t, failed.body, "Ask the agent")
		assert.Contains(t, failed.body, "It exited with code 1.\n\n&lt;script&gt;")
		assert.Empty(t, failed.header.Get("Refresh"))
	})
}

func TestOnlyAPersonWakesAnIdlePreview(t *testing.T) {
	withFixture(t, "", hello, func(t *testing.T, f *fixture) {
		origin := f.open()
		f.change(func() { f.preview.State, f.dials, f.touches = preview.Idle, 0, 0 })
		simcore.Pass(rolesTTL)
		assert.Equal(t, http.StatusServiceUnavailable, f.get(origin, "Connection", "Upgrade", "Upgrade", "websocket").status)
		assert.Zero(t, f.touches)
		assert.Equal(t, http.StatusServiceUnavailable, f.get(origin, "Sec-Fetch-Mode", "cors").status)
		assert.Zero(t, f.dials)
		assert.Equal(t, "hello", f.get(origin, navigation...).body)
	})
}

func TestAPageThatAsksAgainAtOnceDoesNotWakeItsPreview(t *testing.T) {
	withFixture(t, "", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", "close") }, func(t *testing.T, f *fixture) {
		origin := f.open()
		f.change(func() { f.preview.State, f.dials = preview.Idle, 0 })
		assert.Equal(t, http.StatusServiceUnavailable, f.get(origin, "Sec-Fetch-Mode", "cors").status)
		assert.Zero(t, f.dials)
	})
}

func TestAnUploadArrivesWholeAfterTheAnswerHasBegun(t *testing.T) {
	withFixture(t, "", func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_, _ = control.EnableFullDuplex(), control.Flush()
		_, _ = io.Copy(w, r.Body)
	}, func(t *testing.T, f *fixture) {
		origin := f.open()
		body, upload := io.Pipe()
		defer body.Close()
		go func() {
			defer upload.Close()
			for _, part := range []string{"one ", "two ", "three"} {
				_, _ = io.WriteString(upload, part)
				time.Sleep(time.Second)
			}
		}()
		request, _ := http.NewRequest(http.MethodPost, origin, body)
		began := time.Now()
		response, err := f.client.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		require.Less(t, time.Since(began), time.Second, "on the fake clock")
		echo, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		assert.Equal(t, "one two three", string(echo))
	})
}

func TestRequestsThatWereGivenUpLeaveFewDialsWaiting(t *testing.T) {
	withFixture(t, "", hello, func(t *testing.T, f *fixture) {
		origin := f.open()
		simcore.Pass(time.Minute)
		f.change(func() { f.preview.State, f.dials, f.waitingToDial = preview.Starting, 0, make(chan struct{}) })
		defer close(f.waitingToDial)
		for range maxConnections + 10 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, origin, nil)
			_, err := f.client.Do(request) //nolint:bodyclose // There is no response.
			cancel()
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
		f.change(func() { assert.Equal(t, maxConnections, f.dials) })
	})
}

func TestASwitchOfProtocolThatNobodyAskedForIsHungUpOn(t *testing.T) {
	hungUp := make(chan struct{}, 1)
	withFixture(t, "", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/switch" {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: other\r\n\r\n")
			_, _ = io.Copy(io.Discard, conn)
			hungUp <- struct{}{}
		}
	}, func(t *testing.T, f *fixture) {
		assert.Equal(t, http.StatusBadGateway, f.get(f.open()+"/switch").status)
		simcore.Pass(time.Second)
		assert.Len(t, hungUp, 1)
	})
}

func TestTheAppCannotInstructTheOperatorsProxy(t *testing.T) {
	names := []string{"X-Accel-Redirect", "X-Sendfile", "X-Accel-Expires", "CDN-Cache-Control", "Surrogate-Control"}
	withFixture(t, "", func(w http.ResponseWriter, _ *http.Request) {
		for _, name := range names {
			w.Header().Set(name, "1")
		}
	}, func(t *testing.T, f *fixture) {
		got := f.get(f.open()).header
		for _, name := range names {
			assert.Empty(t, got.Get(name), name)
		}
	})
}

func TestAnUploadThatNobodyReadsLeavesTheConnectionUsable(t *testing.T) {
	withFixture(t, "", hello, func(t *testing.T, f *fixture) {
		origin := f.open()
		f.change(func() { f.preview.State = preview.Failed })
		simcore.Pass(5 * time.Second)
		assert.Equal(t, http.StatusBadGateway, f.send(http.MethodPost, origin, strings.NewReader("unread")).status)
		simcore.Pass(time.Second)
		request, _ := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
			GotConn: func(conn httptrace.GotConnInfo) { assert.True(t, conn.Reused) },
		}), http.MethodGet, origin, nil)
		response, err := f.client.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
	})
}

//go:build slow

// Package origins_test shows in Chromium that previews are kept from each other and from the dashboard.
package origins_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/chromium"
	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/web"
	"github.com/disclaw/disclaw/internal/web/api"
	webpreview "github.com/disclaw/disclaw/internal/web/preview"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const token = "the-token-of-the-test-installation"

// A fixture is the real server of previews and the real dashboard, in this process, with a browser.
// It is the previews too: each is a small app that says its id.
type fixture struct {
	t         *testing.T
	browser   context.Context
	previews  *webpreview.Server
	dashboard *httptest.Server
	// elsewhere is a host that the agent may not reach.
	elsewhere *httptest.Server

	mu sync.Mutex
	// seen has the requests that reached each app, the dashboard and elsewhere.
	seen map[string]string
}

// newFixture serves previews under .localhost, or as Tailscale would: with TLS, on another port of the dashboard's host.
func newFixture(t *testing.T, behindProxy bool) *fixture {
	f := &fixture{t: t, seen: map[string]string{}}
	db, log := simcore.Store(t), simcore.Log(t)
	core := simcore.New(t, orchestrator.Options{Store: db, Engine: simcore.Engine{}, Chat: &simcore.Chat{}})
	front := httptest.NewUnstartedServer(nil)
	f.dashboard, f.elsewhere = httptest.NewUnstartedServer(nil), httptest.NewUnstartedServer(f.noting("elsewhere", http.NotFoundHandler()))
	options := webpreview.Options{
		Previews: f, Home: t.TempDir(), Port: fmt.Sprint(front.Listener.Addr().(*net.TCPAddr).Port), Log: log,
		Hosts: func(context.Context, store.Agent) ([]string, error) { return nil, nil },
	}
	scheme, start := "http://", (*httptest.Server).Start
	if behindProxy {
		scheme, start = "https://", (*httptest.Server).StartTLS
		options.URL = scheme + front.Listener.Addr().String()
	}
	f.previews = webpreview.New(core, options)
	front.Config.Handler = f.previews
	f.dashboard.Config.Handler = f.noting("dashboard", web.Plug(core, web.Options{
		Store: db, Token: token, Home: t.TempDir(), URL: scheme + f.dashboard.Listener.Addr().String(), Metrics: http.NotFoundHandler(),
		DiscordConnected: func() bool { return true }, PingRuntime: func(context.Context) error { return nil }, Location: time.UTC, Log: log,
	}))
	for _, server := range []*httptest.Server{front, f.dashboard, f.elsewhere} {
		start(server)
		t.Cleanup(server.Close)
	}
	t.Cleanup(f.previews.Close)

	var flags []chromedp.ExecAllocatorOption
	if behindProxy { // Trusted and not ignored, since Chromium caches nothing that comes with a certificate error.
		key := sha256.Sum256(front.Certificate().RawSubjectPublicKeyInfo)
		flags = append(flags, chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(key[:])))
	}
	f.browser = chromium.Start(t, flags...)
	require.NoError(t, chromedp.Do(f.browser))
	return f
}

func (f *fixture) noting(name string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.seen[name] += fmt.Sprintln(r.Method, r.URL, r.Header)
		f.mu.Unlock()
		next.ServeHTTP(w, r)
	})
}

func (f *fixture) seenBy(name string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seen[name]
}

func (f *fixture) ByID(_ context.Context, id string) (preview.Preview, error) {
	return preview.Preview{Preview: store.Preview{ID: id, Port: 8080}, State: preview.Running}, nil
}

func (*fixture) Touch(string)                        {}
func (*fixture) Retry(context.Context, string) error { return nil }

func (f *fixture) Dial(ctx context.Context, id string) (net.Conn, error) {
	app := simcore.NewServer(f.noting(id, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/socket":
			if socket, err := (&websocket.Upgrader{}).Upgrade(w, r, nil); err == nil {
				_ = socket.WriteMessage(websocket.TextMessage, []byte(id))
			}
		case "/cached.js":
			w.Header().Set("Content-Type", "text/javascript")
			w.Header().Set("Cache-Control", "max-age=31536000, immutable")
			fmt.Fprintf(w, "// %s", id)
		default:
			w.Header().Set("X-Powered-By", "Express")
			w.Header().Set("Set-Cookie", "server=of-"+id+"; Path=/hidden; HttpOnly")
			fmt.Fprintf(w, "<!doctype html><title>%s</title>", id)
		}
	})))
	f.t.Cleanup(func() { _ = app.Close() })
	return app.Dial(ctx)
}

type tab struct {
	t   *testing.T
	ctx context.Context
}

// tap follows a link from another site in a new tab, and waits until a condition holds there.
func (f *fixture) tap(link, condition string) tab {
	f.t.Helper()
	ctx, _ := chromedp.NewContext(f.browser)
	require.NoError(f.t, chromedp.Do(ctx, chromedp.Navigate("data:text/html,the chat")))
	opened := tab{f.t, ctx}
	opened.run(fmt.Sprintf("setTimeout(() => location.href = %q)", link))
	opened.await(condition)
	return opened
}

func (f *fixture) open(id string) tab {
	f.t.Helper()
	link, err := f.previews.Link(id, orchestrator.Operator())
	require.NoError(f.t, err)
	return f.tap(link, fmt.Sprintf("document.title === %q && document.readyState === 'complete'", id))
}

func (f *fixture) logIn() tab {
	f.t.Helper()
	request, _ := http.NewRequest(http.MethodPost, f.dashboard.URL+"/api/v1/logins", nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := f.dashboard.Client().Do(request)
	require.NoError(f.t, err)
	defer response.Body.Close()
	var login api.Login
	require.NoError(f.t, json.NewDecoder(response.Body).Decode(&login))
	return f.tap(login.URL, "localStorage.length > 0")
}

func (t tab) try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(t.ctx, time.Minute)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[string]("(async () => String(await (async () => {"+script+"})()))()", chromedp.EvalAwaitPromise))
}

// run returns what the body of an async function does, as text.
func (t tab) run(script string) string {
	t.t.Helper()
	result, err := t.try(script)
	require.NoError(t.t, err, script)
	return strings.TrimSpace(result)
}

// await asks again and again, since a navigation ends a script.
func (t tab) await(condition string) {
	t.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if result, _ := t.try("return " + condition); result == "true" {
			return
		}
		if time.Now().After(deadline) {
			require.FailNow(t.t, "never true: "+condition, t.run("return location.href + ' ' + document.body.innerText"))
		}
	}
}

package preview

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/feature/preview"
)

const (
	// startWait is how long a browser's tab stays blank before it says that the preview is starting.
	startWait = 2 * time.Second
	// flushInterval is for a response of known length. Any other is flushed at each write.
	flushInterval = 20 * time.Millisecond
	// maxConnections bounds the dials that wait for a full box, since a dial outlasts its request.
	maxConnections = 256
)

// fromPageKey is the context key for whether a request isFromPage.
type fromPageKey struct{}

// newTransport takes a preview's id as the host, so each preview has connections of its own.
func newTransport(previews Previews) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			id, _, _ := net.SplitHostPort(address)
			// Only here is the state fresh, also when a request is sent again because its box has just stopped.
			if fromPage, _ := ctx.Value(fromPageKey{}).(bool); fromPage {
				if now, err := previews.ByID(ctx, id); err != nil {
					return nil, err
				} else if now.State == preview.Idle {
					return nil, errNotRunning
				}
			}
			return previews.Dial(ctx, id)
		},
		DisableCompression: true, MaxResponseHeaderBytes: maxHeaderBytes, MaxConnsPerHost: maxConnections,
		// Node.js closes an idle connection after five seconds, and a POST that meets that cannot be sent again.
		MaxIdleConnsPerHost: 64, IdleConnTimeout: 4 * time.Second,
	}
}

func (s *Server) serveApp(w http.ResponseWriter, r *http.Request, at site) error {
	p, ok := s.passOf(r, at)
	if !ok {
		return errNoLink
	}
	v, err := s.admit(p, rolesTTL)
	if err != nil {
		return err
	}
	ctx, release := s.whileAdmitted(r.Context(), p)
	defer release()
	if !isUpgrade(r) {
		s.opts.Previews.Touch(v.ID)
	}
	if isNavigation(r) {
		if err := s.awaitStart(ctx, v.ID); err != nil {
			return s.withOutput(ctx, v.ID, err)
		}
	}
	// A stream or an upload may take any time. Only a writer with no deadlines fails these.
	control := http.NewResponseController(w)
	_, _ = control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Time{})
	_ = control.EnableFullDuplex() // or the start of an answer would discard the rest of the upload
	defer r.Body.Close()           // In that mode net/http panics if it has to read the rest itself.

	e := exchange{view: v, site: at, appHost: "localhost:" + strconv.Itoa(v.Port)}
	proxy := httputil.ReverseProxy{
		Transport: s.transport, Rewrite: e.rewriteRequest, ModifyResponse: e.rewriteResponse, BufferPool: buffers{}, FlushInterval: flushInterval,
		ErrorLog: slog.NewLogLogger(s.opts.Log.Handler(), slog.LevelDebug),
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			s.refuse(w, r, s.withOutput(ctx, v.ID, err))
		},
	}
	proxy.ServeHTTP(finalWriter{w}, r.WithContext(context.WithValue(ctx, fromPageKey{}, isFromPage(r))))
	return nil
}

func isUpgrade(r *http.Request) bool { return r.Header.Get("Upgrade") != "" }

// isFromPage finds the requests that start no idle preview, or a forgotten tab that reconnects would keep it running.
func isFromPage(r *http.Request) bool {
	mode := r.Header.Get("Sec-Fetch-Mode")
	return isUpgrade(r) || mode != "" && mode != "navigate"
}

// awaitStart starts a preview that is not running, and keeps a person from waiting long at a blank tab.
func (s *Server) awaitStart(ctx context.Context, id string) error {
	if now, err := s.opts.Previews.ByID(ctx, id); err != nil || now.State == preview.Running {
		return err
	}
	started := make(chan error, 1)
	go func() {
		conn, err := s.opts.Previews.Dial(s.running, id)
		if err == nil {
			_ = conn.Close()
		}
		started <- err
	}()
	select {
	case err := <-started:
		return err
	case <-time.After(startWait):
		return errStarting
	}
}

// An exchange is one request to an app, with its response.
type exchange struct {
	view
	site
	// appHost is the host that the app knows as its own. Development servers refuse most others.
	appHost string
}

// proxyHeaders begin the names of what the operator's proxy says about a person.
var proxyHeaders = []string{"X-Forwarded-", "X-Real-Ip", "Tailscale-", "Cf-", "Remote-", "X-Auth-Request-"}

func (e exchange) rewriteRequest(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = "http", e.ID, e.appHost
	r.Out.URL.RawQuery = r.In.URL.RawQuery // as it came, even if Go cannot parse it
	header := r.Out.Header
	for name := range header {
		if slices.ContainsFunc(proxyHeaders, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			delete(header, name)
		}
	}
	if isNavigation(r.In) {
		header.Del("Accept-Encoding") // for addSocketScript
	}
	if header.Get("Origin") != "" { // another origin's request does not come this far
		header.Set("Origin", "http://"+e.appHost)
	}
	if path, ok := strings.CutPrefix(header.Get("Referer"), e.origin+"/"); ok && !strings.HasPrefix("/"+path, ownPath) {
		header.Set("Referer", "http://"+e.appHost+"/"+path)
	} else {
		header.Del("Referer")
	}
	// By hand, since Request.Cookies would drop the values that it finds invalid.
	cookies := slices.DeleteFunc(strings.Split(strings.Join(header.Values("Cookie"), "; "), ";"), isOurCookie)
	header.Del("Cookie")
	if rest := strings.TrimSpace(strings.Join(cookies, ";")); rest != "" {
		header.Set("Cookie", rest)
	}
}

func isOurCookie(text string) bool { return strings.Contains(text, cookieName) }

func (e exchange) rewriteResponse(response *http.Response) error {
	if body := response.Body; response.StatusCode == http.StatusSwitchingProtocols {
		// ReverseProxy leaves the connection open if it refuses the switch.
		context.AfterFunc(response.Request.Context(), func() { _ = body.Close() })
	}
	header := response.Header
	if to, err := url.Parse(header.Get("Location")); err == nil && e.isApp(to) {
		to.Scheme, to.Host, _ = strings.Cut(e.origin, "://")
		header.Set("Location", to.String())
	}
	cookies := slices.DeleteFunc(header["Set-Cookie"], isOurCookie)
	header.Del("Set-Cookie")
	for _, cookie := range cookies {
		header.Add("Set-Cookie", withoutDomain(cookie))
	}
	e.addSocketScript(response)
	e.confine(header, isNavigation(response.Request))
	return nil
}

func (e exchange) isApp(address *url.URL) bool {
	return address.Port() == strconv.Itoa(e.Port) &&
		slices.Contains([]string{"localhost", "127.0.0.1", "0.0.0.0", "::1", "::"}, strings.ToLower(address.Hostname()))
}

func withoutDomain(cookie string) string {
	parts := strings.Split(cookie, ";")
	attributes := slices.DeleteFunc(parts[1:], func(attribute string) bool {
		name, _, _ := strings.Cut(attribute, "=")
		return strings.EqualFold(strings.TrimSpace(name), "domain")
	})
	return strings.Join(parts[:1+len(attributes)], ";")
}

// A finalWriter drops informational responses, such as Early Hints, which would carry no policy.
type finalWriter struct{ http.ResponseWriter }

func (w finalWriter) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w finalWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

type buffer = [32 << 10]byte

var bufferPool = sync.Pool{New: func() any { return new(buffer) }}

// buffers spares each response an allocation.
type buffers struct{}

func (buffers) Get() []byte  { return bufferPool.Get().(*buffer)[:] }
func (buffers) Put(b []byte) { bufferPool.Put((*buffer)(b)) }

// Package preview serves agents' previews to browsers. Their pages are hostile: each preview gets an
// origin to itself, a content policy, and no sight of the link that lets a person in.
package preview

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// ownPath is the part of each origin that DisClaw serves itself.
	ownPath        = "/.disclaw/"
	maxHeaderBytes = 64 << 10
)

// Previews is the part of preview.Service that the Server needs.
type Previews interface {
	ByID(ctx context.Context, id string) (preview.Preview, error)
	Dial(ctx context.Context, id string) (net.Conn, error)
	Touch(id string)
	Retry(ctx context.Context, id string) error
}

// Options are a Server's parts and settings.
type Options struct {
	Previews Previews
	// Hosts gives the rules for the hosts that an agent reaches with no question.
	Hosts func(context.Context, store.Agent) ([]string, error)
	// Home is the folder for the key that signs links.
	Home string
	// Port is where browsers on this machine find the listener.
	Port string
	// URL, if set, is the one HTTPS origin at which a browser sees every preview, one at a time.
	URL string
	Log *slog.Logger
}

// A Server is the http.Handler for all previews of one orchestrator.
type Server struct {
	opts      Options
	core      *orchestrator.Orchestrator
	signer    signer
	roles     *orchestrator.RoleCache
	visitors  *lru.Cache[visitorKey, *visitor]
	transport *http.Transport
	// running ends at Close, and all open requests with it.
	running context.Context
	stop    context.CancelFunc
}

// New makes a Server, which must be closed.
func New(core *orchestrator.Orchestrator, opts Options) *Server {
	s := &Server{opts: opts, core: core, roles: core.NewRoleCache(), signer: signer{home: opts.Home}, transport: newTransport(opts.Previews)}
	s.visitors, _ = lru.New[visitorKey, *visitor](maxVisitors) // only a size below one fails
	s.running, s.stop = context.WithCancel(context.Background())
	return s
}

// Close ends all requests, including WebSockets, which an http.Server does not track.
func (s *Server) Close() {
	s.stop()
	s.transport.CloseIdleConnections()
}

// Serve answers on the listener until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s, MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ReadTimeout: 30 * time.Second, WriteTimeout: 30 * time.Second, // lifted for those who are let in
		ErrorLog: slog.NewLogLogger(s.opts.Log.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Before shares a listener: it takes the requests for previews, and leaves the rest to next, which is at nextURL.
func (s *Server) Before(next http.Handler, nextURL string) http.Handler {
	var taken site // a name such as disclaw.localhost is no preview's
	if address, err := url.Parse(nextURL); err == nil && s.IsLocal() {
		taken, _ = s.siteOf(address.Host)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if at, ok := s.siteOf(r.Host); ok && (at.isShared() || at.previewID != taken.previewID) {
			s.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// A site is the origin that a request was sent to.
type site struct {
	origin string
	// previewID is empty at the shared origin, where the cookie says which preview is meant.
	previewID string
}

func (s site) isShared() bool { return s.previewID == "" }

// siteOf takes any port on a local name, since a tunnel may change it.
func (s *Server) siteOf(host string) (site, bool) {
	host = strings.ToLower(host)
	if !s.IsLocal() {
		return site{origin: s.opts.URL}, "https://"+strings.TrimSuffix(host, ":443") == s.opts.URL
	}
	id, ok := strings.CutSuffix((&url.URL{Host: host}).Hostname(), ".localhost")
	return site{origin: "http://" + host, previewID: id}, ok && id != "" && !strings.Contains(id, ".")
}

var (
	errWrongHost = refusal{http.StatusMisdirectedRequest, notice.New(
		"No preview is served under this name. Open a link from %s. A proxy must pass on the host that is in preview_url.", notice.Command("preview"))}
	errOtherOrigin = refusal{http.StatusForbidden, notice.New("Pages of other origins may not use a preview.")}
	errWorker      = refusal{http.StatusForbidden, notice.New("A preview cannot have a service worker.")}
)

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	switch at, ok := s.siteOf(r.Host); {
	case !ok:
		err = errWrongHost
	case isFromOtherOrigin(r, at):
		err = errOtherOrigin
	case r.URL.Path == ownPath+"open" && r.Method == http.MethodGet:
		err = s.openLink(w, r, at)
	case strings.HasPrefix(r.URL.Path, ownPath) && at.isShared():
		err = s.serveSwitch(w, r, at)
	case r.Header.Get("Service-Worker") != "": // It would see links, and outlast the preview.
		err = errWorker
	default:
		err = s.serveApp(w, r, at)
	}
	if err != nil {
		s.refuse(w, r, err)
	}
}

// isFromOtherOrigin lets another origin do no more than a link can. SameSite is not enough, since
// the other ports of a host, and the other hosts of a domain, are the same site.
func isFromOtherOrigin(r *http.Request, at site) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin":
		return false
	case "", "none":
		origin := r.Header.Get("Origin")
		return origin != "" && origin != at.origin
	}
	return !isNavigation(r)
}

func isNavigation(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
}

package preview

import (
	"context"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
)

// A page makes hundreds of requests, so what the database says is kept for viewTTL, and what the
// chat says of a person's roles for rolesTTL. Permits are in memory, and are checked each time.
const (
	viewTTL     = time.Second
	rolesTTL    = orchestrator.RolesTTL
	maxVisitors = 1000
)

type visitorKey struct{ previewID, personID string }

// A visitor is what was last looked up for one person at one preview.
type visitor struct {
	mu     sync.Mutex
	view   view
	viewAt time.Time
}

// A view is a preview with the sources that its pages may load from.
type view struct {
	preview.Preview
	sources string
}

// admit checks that a pass still lets its holder in. It asks the chat if their roles are older than maxAge.
func (s *Server) admit(p pass, maxAge time.Duration) (view, error) {
	if !time.Now().Before(p.expires) {
		return view{}, errNoLink
	}
	v, known := s.visitors.Get(p.visitorKey)
	if !known {
		v = &visitor{}
		s.visitors.Add(p.visitorKey, v)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	ctx := s.running // not the request's, since other requests share the result
	if time.Since(v.viewAt) >= viewTTL {
		found, err := s.opts.Previews.ByID(ctx, p.previewID)
		if err != nil {
			return view{}, err
		}
		hosts, err := s.opts.Hosts(ctx, found.Agent)
		if err != nil {
			return view{}, err
		}
		v.view, v.viewAt = view{found, sourcesOf(hosts)}, time.Now()
	}
	_, err := s.roles.Check(ctx, orchestrator.Person{ID: p.personID}, maxAge, func(now orchestrator.Person) error {
		return s.core.CheckAgent(now, v.view.Agent)
	})
	if err != nil && !orchestrator.IsProblem(err) {
		return view{}, errRolesUnknown
	}
	return v.view, err
}

// whileAdmitted returns a context that ends when the pass stops working, for streams and WebSockets.
func (s *Server) whileAdmitted(ctx context.Context, p pass) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopFollowing := context.AfterFunc(s.running, cancel)
	checks := time.AfterFunc(viewTTL, func() {
		defer cancel()
		for {
			if _, err := s.admit(p, rolesTTL); err != nil || !retry.Sleep(ctx, viewTTL) {
				return
			}
		}
	})
	return ctx, func() {
		checks.Stop()
		stopFollowing()
		cancel()
	}
}

package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
)

const (
	loginTTL   = 10 * time.Minute
	maxLogins  = 100
	sessionTTL = 30 * 24 * time.Hour
)

var (
	errNotLoggedIn = apiError(http.StatusUnauthorized,
		"Send `Authorization: Bearer` with the token in api-token under DISCLAW_HOME, or get a link from `disclaw dashboard`.")
	errTooManyLinks = notice.New("%d of your login links are unused. Use one, or wait ten minutes.", maxLogins)
	errUsedLink     = apiError(http.StatusUnauthorized,
		"That link is used up or has expired. Get a new one with `/dashboard` in Discord, or from `disclaw dashboard`.")
)

// auth decides who gets in. A browser sends its session in a header, as a script sends the token:
// a cookie would also go to every other port of this host.
type auth struct {
	token    string
	sessions *sessions
	core     *orchestrator.Orchestrator
	roles    *orchestrator.RoleCache
	log      *slog.Logger

	mu sync.Mutex
	// logins holds the unused links by their codes.
	logins map[string]login
}

type login struct {
	person  orchestrator.Person
	expires time.Time
}

func newAuth(core *orchestrator.Orchestrator, opts Options) *auth {
	a := &auth{
		token: opts.Token, sessions: loadSessions(opts.Token, opts.Home), core: core, roles: core.NewRoleCache(), log: opts.Log,
		logins: map[string]login{},
	}
	core.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{AccessChanged: a.applyPermits}})
	return a
}

func (a *auth) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.isToken(bearer(r)) {
			asOperator(next).ServeHTTP(w, r)
			return
		}
		refusal := errNotLoggedIn
		if known, ok := a.sessions.find(bearer(r)); ok {
			var person orchestrator.Person
			if person, refusal = a.admit(r.Context(), known.Person, orchestrator.RolesTTL); refusal == nil {
				ctx, cancel := context.WithCancel(withPerson(r.Context(), person))
				defer cancel()
				defer context.AfterFunc(known.active, cancel)() // so that the session's end also ends streams and waits
				next.ServeHTTP(w, r.WithContext(ctx))
				return
			}
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		writeError(w, refusal)
	})
}

func bearer(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return ""
}

func (a *auth) isToken(key string) bool { return key != "" && hmac.Equal([]byte(key), []byte(a.token)) }

func (s *Server) newLogin(r request) (api.Login, error) {
	if !s.auth.isToken(bearer(r.Request)) { // or a session could renew itself for ever, or become the operator's
		return api.Login{}, apiError(http.StatusForbidden, "Only the token makes login links. Use `/dashboard` in Discord, or run `disclaw dashboard`.")
	}
	link, err := s.LoginFor(r.Context(), orchestrator.Operator())
	if errors.Is(err, errTooManyLinks) {
		err = apiError(http.StatusTooManyRequests, "%s", errTooManyLinks)
	}
	return link, err
}

// LoginFor returns a link that logs one browser in as an admin. Its code is in the fragment, which
// reaches no proxy and no log.
func (s *Server) LoginFor(ctx context.Context, admin orchestrator.Person) (api.Login, error) {
	a := s.auth
	code, expires := rand.Text(), time.Now().Add(loginTTL)
	if err := a.addLogin(code, login{admin, expires}); err != nil {
		return api.Login{}, err
	}
	// The check comes last, so that no revocation slips in between.
	if err := a.core.CheckAdmin(admin); err != nil {
		a.logOut(admin)
		return api.Login{}, err
	}
	// Roles from before they became an admin would end the link.
	_, _ = a.roles.Check(ctx, admin, 0, a.core.CheckAdmin)
	return api.Login{URL: s.opts.URL + "/#login=" + code, Expires: expires.Truncate(time.Second)}, nil
}

func (a *auth) addLogin(code string, added login) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	unused := 0
	for code, l := range a.logins {
		if time.Now().After(l.expires) {
			delete(a.logins, code)
		} else if l.person.ID == added.person.ID {
			unused++
		}
	}
	if unused >= maxLogins {
		return errTooManyLinks
	}
	a.logins[code] = added
	return nil
}

func (s *Server) newSession(r request, wanted api.SessionRequest) (api.Session, error) {
	a := s.auth
	a.mu.Lock()
	link := a.logins[wanted.Code]
	a.mu.Unlock()
	if time.Now().After(link.expires) {
		return api.Session{}, errUsedLink
	}
	person, refusal := a.admit(r.Context(), link.person, 0)
	if refusal != nil {
		return api.Session{}, refusal
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, unused := a.logins[wanted.Code]; !unused { // it was used or ended while the chat was asked
		return api.Session{}, errUsedLink
	}
	issued := api.Session{Token: rand.Text(), Expires: time.Now().Add(sessionTTL).Truncate(time.Second)}
	if err := a.sessions.add(issued, person); err != nil {
		return api.Session{}, err
	}
	delete(a.logins, wanted.Code)
	a.log.Info("logged in to the dashboard", "person", person.ID)
	return issued, nil
}

func (s *Server) showSession(r request) (api.Person, error) {
	return api.Person{ID: r.person().ID, Name: r.person().Name}, nil
}

func (s *Server) endSession(r request) (struct{}, error) {
	key := bearer(r.Request)
	if s.auth.isToken(key) {
		return struct{}{}, apiError(http.StatusBadRequest, "The token is no session. To replace it, delete api-token under DISCLAW_HOME and restart.")
	}
	return struct{}{}, s.auth.sessions.end(key)
}

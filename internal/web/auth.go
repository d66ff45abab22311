package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/web/api"
)

const (
	loginTTL   = 10 * time.Minute
	maxLogins  = 100
	sessionTTL = 30 * 24 * time.Hour
)

// auth decides who gets in. A browser sends its session in a header, as a script sends the token:
// a cookie would also go to every other port of this host.
type auth struct {
	token    string
	sessions *sessions

	mu sync.Mutex
	// logins holds when each unused code expires.
	logins map[string]time.Time
}

func newAuth(token, home string) *auth {
	return &auth{token: token, sessions: loadSessions(token, home), logins: map[string]time.Time{}}
}

func (a *auth) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.isToken(bearer(r)) {
			asOperator(next).ServeHTTP(w, r)
			return
		}
		if active, ok := a.sessions.find(bearer(r)); ok {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(active, cancel)() // so that logging out ends streams and waits too
			asOperator(next).ServeHTTP(w, r.WithContext(ctx))
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		writeError(w, apiError(http.StatusUnauthorized,
			"Send `Authorization: Bearer` with the token in api-token under DISCLAW_HOME, or get a link from `disclaw dashboard`."))
	})
}

func bearer(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return ""
}

func (a *auth) isToken(key string) bool { return key != "" && hmac.Equal([]byte(key), []byte(a.token)) }

// newLogin puts the code in the link's fragment, which reaches no proxy and no log.
func (s *Server) newLogin(r request) (api.Login, error) {
	a := s.auth
	if !a.isToken(bearer(r.Request)) { // or a session could renew itself for ever
		return api.Login{}, apiError(http.StatusForbidden, "Only the token makes login links. Run `disclaw dashboard`.")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.logins, func(_ string, expires time.Time) bool { return time.Now().After(expires) })
	if len(a.logins) >= maxLogins {
		return api.Login{}, apiError(http.StatusTooManyRequests, "%d login links are unused. Use one, or wait ten minutes.", maxLogins)
	}
	code := rand.Text()
	a.logins[code] = time.Now().Add(loginTTL)
	return api.Login{URL: s.opts.URL + "/#login=" + code, Expires: a.logins[code].Truncate(time.Second)}, nil
}

func (s *Server) newSession(_ request, login api.SessionRequest) (api.Session, error) {
	a := s.auth
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Now().After(a.logins[login.Code]) {
		return api.Session{}, apiError(http.StatusUnauthorized, "That link is used up or has expired. Get a new one from `disclaw dashboard`.")
	}
	session := api.Session{Token: rand.Text(), Expires: time.Now().Add(sessionTTL).Truncate(time.Second)}
	if err := a.sessions.add(session); err != nil {
		return api.Session{}, err
	}
	delete(a.logins, login.Code)
	return session, nil
}

func (s *Server) endSession(r request) (struct{}, error) {
	key := bearer(r.Request)
	if s.auth.isToken(key) {
		return struct{}{}, apiError(http.StatusBadRequest, "The token is no session. To replace it, delete api-token under DISCLAW_HOME and restart.")
	}
	return struct{}{}, s.auth.sessions.end(key)
}

package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/api"
)

const (
	loginLife   = 10 * time.Minute
	mostLogins  = 100
	sessionLife = 30 * 24 * time.Hour
)

// keys decide who gets in. A browser sends its session in a header, as a script sends the token:
// a cookie would also go to every other port of this host.
type keys struct {
	token string

	mu sync.Mutex
	// logins holds when each unused code expires.
	logins map[string]time.Time
}

func newKeys(token string) *keys { return &keys{token: token, logins: map[string]time.Time{}} }

func (k *keys) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key := bearer(r); k.isToken(key) || k.isSession(key) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, &api.Error{
			Status:  http.StatusUnauthorized,
			Message: "Send `Authorization: Bearer` with the token in api-token under DISCLAW_HOME, or get a link from `disclaw dashboard`.",
		})
	})
}

func bearer(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return ""
}

func (k *keys) isToken(key string) bool { return key != "" && hmac.Equal([]byte(key), []byte(k.token)) }

// session is signed with the token, so it outlasts a restart but not a new token.
func (k *keys) session(expires int64) string {
	signature := hmac.New(sha256.New, []byte(k.token))
	fmt.Fprint(signature, expires)
	return fmt.Sprintf("%d.%x", expires, signature.Sum(nil))
}

func (k *keys) isSession(key string) bool {
	number, _, _ := strings.Cut(key, ".")
	expires, _ := strconv.ParseInt(number, 10, 64) // 0 is long past
	return expires > time.Now().Unix() && hmac.Equal([]byte(key), []byte(k.session(expires)))
}

// newLogin puts the code in the link's fragment, which reaches no proxy and no log.
func (s *Server) newLogin(_ http.ResponseWriter, r *http.Request) (api.Login, error) {
	k := s.keys
	if !k.isToken(bearer(r)) { // or a session could renew itself for ever
		return api.Login{}, &api.Error{Status: http.StatusForbidden, Message: "Only the token makes login links. Run `disclaw dashboard`."}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.logins, func(_ string, expires time.Time) bool { return time.Now().After(expires) })
	if len(k.logins) >= mostLogins {
		return api.Login{}, &api.Error{Status: http.StatusTooManyRequests, Message: fmt.Sprintf("%d login links are unused. Use one, or wait ten minutes.", mostLogins)}
	}
	code := rand.Text()
	k.logins[code] = time.Now().Add(loginLife)
	return api.Login{URL: s.opts.URL + "/#login=" + code, Expires: k.logins[code].Truncate(time.Second)}, nil
}

func (s *Server) newSession(w http.ResponseWriter, r *http.Request) (api.Session, error) {
	request, err := receive[api.SessionRequest](w, r)
	if err != nil {
		return api.Session{}, err
	}
	k := s.keys
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Now().After(k.logins[request.Code]) {
		return api.Session{}, &api.Error{Status: http.StatusUnauthorized, Message: "That link is used up or has expired. Get a new one from `disclaw dashboard`."}
	}
	delete(k.logins, request.Code)
	expires := time.Now().Add(sessionLife).Truncate(time.Second)
	return api.Session{Token: k.session(expires.Unix()), Expires: expires}, nil
}

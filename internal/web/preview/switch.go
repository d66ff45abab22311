package preview

import (
	"net/http"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
)

// At the shared origin a browser sees one preview at a time. Several ports or names would not keep
// previews apart, because a script's cookies reach every port of a host and every host of a domain.
// Before a browser gets the cookie for another preview, pages/switch.js ends the origin's other
// tabs and has all its data erased.

// nextCookie carries a link to the page that switches, so that it is never in that page's address.
const nextCookie = "__Host-" + cookieName + "-next"

const maxFormBytes = 1 << 10

var errNotErased = refusal{http.StatusConflict, notice.New("This browser did not erase the last preview's data. Update it, or use another.")}

func beginSwitch(w http.ResponseWriter, token string) (path string) {
	http.SetCookie(w, &http.Cookie{
		Name: nextCookie, Value: token, Path: "/", MaxAge: int(time.Minute.Seconds()), HttpOnly: true, Secure: true, SameSite: http.SameSiteLaxMode,
	})
	return ownPath + "switch"
}

func (s *Server) serveSwitch(w http.ResponseWriter, r *http.Request, at site) error {
	setOwnHeaders(w)
	switch name := r.URL.Path[len(ownPath):]; r.Method + " " + name {
	case "GET switch":
		next, err := r.Cookie(nextCookie)
		if err != nil || !isNavigation(r) { // the last preview's script must not fetch it
			return errNoLink
		}
		w.Header().Set("Content-Security-Policy", ownPolicy+"; script-src 'self'; connect-src 'self'")
		writePage(w, http.StatusOK, page{Text: "Opening the preview…", Key: next.Value})
	case "GET switch.js", "GET worker.js":
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		w.Header().Set("Service-Worker-Allowed", "/")
		http.ServeFileFS(w, r, pageFiles, "pages/"+name)
	case "GET left":
		w.Header().Del("Cross-Origin-Opener-Policy")
		w.Header().Set("Content-Security-Policy", ownPolicy+"; sandbox") // so that the tab has left the origin
		writePage(w, http.StatusOK, page{Text: "Another preview was opened in this browser. To see this one again, open its link."})
	case "POST erase":
		if _, err := s.postedPass(w, r, at); err != nil {
			return err
		}
		w.Header().Set("Clear-Site-Data", `"cache", "cookies", "storage"`)
	case "POST enter":
		p, err := s.postedPass(w, r, at)
		if err != nil {
			return err
		}
		if len(r.CookiesNamed(nextCookie))+len(r.CookiesNamed(at.cookieName())) > 0 {
			return errNotErased
		}
		return s.setCookie(w, at, p)
	default:
		return errNoLink
	}
	return nil
}

func (s *Server) postedPass(w http.ResponseWriter, r *http.Request, at site) (pass, error) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	p, ok := s.signer.verify(inLink, r.PostFormValue("key"), at)
	if !ok {
		return p, errNoLink
	}
	_, err := s.admit(p, rolesTTL)
	return p, err
}

package preview

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
)

const (
	linkTTL = 24 * time.Hour
	// keyFile is apart from the database, so that a backup lets nobody in.
	keyFile     = "preview-key"
	minKeyBytes = 26
	// cookieName is part of the name of every cookie of ours.
	cookieName = "disclaw-preview"
)

var (
	errNoLink = refusal{http.StatusUnauthorized, notice.New(
		"This needs a link of your own, and a link lasts a day. Get one with %s in the agent's channel.", notice.Command("preview"))}

	// unfurler matches the programs that fetch a link to show a card for it.
	unfurler = regexp.MustCompile(`(?i)bot[/-]|telegrambot|externalhit|whatsapp/`)
)

// IsLocal reports whether links work only on DisClaw's own machine.
func (s *Server) IsLocal() bool { return s.opts.URL == "" }

// Link returns an address at which one person sees a preview, for as long as they may use its agent.
func (s *Server) Link(previewID string, person orchestrator.Person) (string, error) {
	origin := s.opts.URL
	if s.IsLocal() {
		origin = "http://" + previewID + ".localhost:" + s.opts.Port
	}
	token, err := s.signer.sign(inLink, pass{visitorKey{previewID, person.ID}, time.Now().Add(linkTTL)})
	if err != nil {
		return "", err
	}
	return origin + ownPath + "open?key=" + token, nil
}

// openLink answers with a redirect, so that the link never becomes the address of a page.
func (s *Server) openLink(w http.ResponseWriter, r *http.Request, at site) error {
	token := r.URL.Query().Get("key")
	p, ok := s.signer.verify(inLink, token, at)
	if !ok || unfurler.MatchString(r.UserAgent()) {
		return errNoLink
	}
	if _, err := s.admit(p, viewTTL); err != nil { // Not each time, since even a revoked link leads here.
		return err
	}
	if err := s.opts.Previews.Retry(r.Context(), p.previewID); err != nil {
		return err
	}
	next := "/"
	if held, _ := s.passOf(r, at); at.isShared() && held.visitorKey != p.visitorKey {
		next = beginSwitch(w, token)
	} else if err := s.setCookie(w, at, p); err != nil {
		return err
	}
	setOwnHeaders(w)
	w.Header().Set("Location", next)
	w.WriteHeader(http.StatusSeeOther)
	return nil
}

// cookieName has the prefix that keeps other hosts of a domain from setting it. Local names have no domain in common.
func (s site) cookieName() string {
	if s.isShared() {
		return "__Host-" + cookieName
	}
	return cookieName
}

func (s *Server) setCookie(w http.ResponseWriter, at site, p pass) error {
	token, err := s.signer.sign(inCookie, p)
	if err != nil {
		return err
	}
	http.SetCookie(w, &http.Cookie{
		Name: at.cookieName(), Value: token, Path: "/", Expires: p.expires, HttpOnly: true, Secure: at.isShared(),
		SameSite: http.SameSiteLaxMode, // Strict would be left out after a tap in the chat
	})
	return nil
}

func (s *Server) passOf(r *http.Request, at site) (pass, bool) {
	for _, cookie := range r.CookiesNamed(at.cookieName()) {
		if p, ok := s.signer.verify(inCookie, cookie.Value, at); ok {
			return p, true
		}
	}
	return pass{}, false
}

// A pass is what a link or a cookie says.
type pass struct {
	visitorKey
	expires time.Time
}

// A purpose is signed with a pass, so that a link is no cookie.
type purpose string

const inLink, inCookie purpose = "link", "cookie"

// A signer makes its key when the first link is asked for.
type signer struct {
	home string

	mu  sync.Mutex
	key []byte
}

func (s *signer) loadKey(create bool) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.key != nil {
		return s.key, nil
	}
	path := filepath.Join(s.home, keyFile)
	key, err := os.ReadFile(path)
	if err == nil && len(key) < minKeyBytes {
		err = fs.ErrNotExist
	}
	if create && errors.Is(err, fs.ErrNotExist) {
		key = []byte(rand.Text())
		err = disk.WriteFile(path, key)
	}
	if err != nil {
		return nil, fmt.Errorf("get the key for links to previews: %w", err)
	}
	s.key = key
	return key, nil
}

func signature(key []byte, use purpose, text string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(string(use) + "." + text))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func (s *signer) sign(use purpose, p pass) (string, error) {
	key, err := s.loadKey(true)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("%s.%s.%d", p.previewID, p.personID, p.expires.Unix())
	return text + "." + signature(key, use, text), nil
}

func (s *signer) verify(use purpose, token string, at site) (pass, bool) {
	parts := strings.SplitN(token, ".", 4)
	key, err := s.loadKey(false)
	if err != nil || len(parts) != 4 || !hmac.Equal([]byte(parts[3]), []byte(signature(key, use, strings.Join(parts[:3], ".")))) {
		return pass{}, false
	}
	seconds, _ := strconv.ParseInt(parts[2], 10, 64) // we wrote it
	p := pass{visitorKey{parts[0], parts[1]}, time.Unix(seconds, 0)}
	return p, time.Now().Before(p.expires) && (at.isShared() || at.previewID == p.previewID)
}

package web

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
)

const (
	// sessionsFile is apart from the database, so that no restore brings an ended session back.
	sessionsFile = "api-sessions"
	maxSessions  = 1000
	// personal begins the digest of a person's session, so that no older release takes it for the operator's.
	personal = "person:"
)

type session struct {
	// Digest is keyed with the token: the file lets nobody in, and a new token ends every session.
	Digest  string    `json:"digest"`
	Expires time.Time `json:"expires"`
	// Person has the roles that they were last seen to have.
	Person orchestrator.Person `json:"person"`

	// active ends with the session.
	active context.Context
	end    context.CancelFunc
}

func (s session) has(digest string) bool { return strings.TrimPrefix(s.Digest, personal) == digest }

// sessions are the browsers that are logged in, oldest first.
type sessions struct {
	token, home string

	mu   sync.Mutex
	list []session
}

// loadSessions treats an unreadable file as empty, which only means logging in again.
func loadSessions(token, home string) *sessions {
	s := &sessions{token: token, home: home}
	if data, err := os.ReadFile(filepath.Join(home, sessionsFile)); err != nil || json.Unmarshal(data, &s.list) != nil {
		s.list = nil
	}
	for i := range s.list {
		if !strings.HasPrefix(s.list[i].Digest, personal) {
			s.list[i].Person = orchestrator.Operator()
		}
		s.list[i].active, s.list[i].end = context.WithCancel(context.Background())
	}
	return s
}

func (s *sessions) digest(key string) string {
	sum := hmac.New(sha256.New, []byte(s.token))
	sum.Write([]byte(key))
	return hex.EncodeToString(sum.Sum(nil))
}

func (s *sessions) find(key string) (_ session, ok bool) {
	digest := s.digest(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, known := range s.list {
		if known.has(digest) && time.Now().Before(known.Expires) {
			return known, true
		}
	}
	return session{}, false
}

func (s *sessions) add(issued api.Session, person orchestrator.Person) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	added := session{Digest: s.digest(issued.Token), Expires: issued.Expires, Person: person}
	if !isOperator(person) {
		added.Digest = personal + added.Digest
	}
	added.active, added.end = context.WithCancel(context.Background())
	s.list = append(s.list, added)
	if len(s.list) > maxSessions {
		s.list[0].end()
		s.list = s.list[1:]
	}
	return s.save()
}

// people lists by id those who are logged in.
func (s *sessions) people() map[string]orchestrator.Person {
	s.mu.Lock()
	defer s.mu.Unlock()
	people := map[string]orchestrator.Person{}
	for _, known := range s.list {
		if time.Now().Before(known.Expires) {
			people[known.Person.ID] = known.Person
		}
	}
	return people
}

// update notes a person's roles in their sessions.
func (s *sessions) update(now orchestrator.Person) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := false
	for i := range s.list {
		if p := &s.list[i].Person; p.ID == now.ID && (p.Owner != now.Owner || !slices.Equal(p.Roles, now.Roles)) {
			p.Roles, p.Owner, changed = now.Roles, now.Owner, true
		}
	}
	if !changed {
		return nil
	}
	return s.save()
}

// EndPersonalSessions is for a start with no listener, since nothing would then notice who loses access.
func EndPersonalSessions(home string) error {
	return loadSessions("", home).endAll(func(known session) bool { return !isOperator(known.Person) })
}

func (s *sessions) end(key string) error {
	digest := s.digest(key)
	return s.endAll(func(known session) bool { return known.has(digest) })
}

func (s *sessions) endAll(matches func(session) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.ContainsFunc(s.list, matches) {
		return nil
	}
	for _, known := range s.list {
		if matches(known) {
			known.end()
		}
	}
	s.list = slices.DeleteFunc(s.list, matches)
	if err := s.save(); err != nil {
		// Even a full disk allows this. It logs every browser out at the next start.
		return os.Remove(filepath.Join(s.home, sessionsFile))
	}
	return nil
}

func (s *sessions) save() error {
	s.list = slices.DeleteFunc(s.list, func(known session) bool { return time.Now().After(known.Expires) })
	data, err := json.Marshal(s.list)
	if err != nil {
		return err
	}
	return disk.WriteFile(filepath.Join(s.home, sessionsFile), data)
}

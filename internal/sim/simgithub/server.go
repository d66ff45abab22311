// Package simgithub stands in for GitHub: its REST API, and real git behind it. It is strict: a request
// for which it has no handler fails the test. Exported methods act as people do on the web site.
package simgithub

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Owner is the user whose token Server.Token is. Owner is an admin of every repository.
const Owner = "owner"

const hourlyLimit = 5000

// A Server is one GitHub, on loopback.
type Server struct {
	// URL serves git, and the API under /api/v3 and /api/graphql, as GitHub Enterprise Server does.
	URL string
	// API serves the API at its root, as api.github.com does.
	API string
	// Storage serves the logs to which the API redirects. It must never get a token.
	Storage string
	Token   string

	t    testing.TB
	root string
	mux  *http.ServeMux

	mu           sync.Mutex
	users        map[string]string // by token
	repositories []*Repository
	downloads    map[string]string
	requests     []Request
	failures     []failure
	lastID       int64
	remaining    int
	reset        time.Time
}

// A Request is one that the API has answered.
type Request struct {
	Method, Path string
	Status       int
}

type failure struct {
	path string
	answer
}

// New returns a Server that lasts until the test ends.
func New(t testing.TB) *Server {
	s := &Server{t: t, root: t.TempDir(), mux: http.NewServeMux(), users: map[string]string{}, downloads: map[string]string{}, lastID: 1000}
	s.Token = s.NewToken(Owner)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("simgithub has no %s %s", r.Method, r.URL)
		http.Error(w, `{"message":"Not Found","status":"404"}`, http.StatusNotFound)
	})
	s.handleRepositories()
	s.handlePulls()
	s.handleComments()
	s.handleChecks()
	s.handleGraphQL()
	s.handleWorkflows()
	listen := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	s.URL, s.API, s.Storage = listen(s.serveSite), listen(s.mux.ServeHTTP), listen(s.serveStorage)
	return s
}

func (s *Server) serveSite(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/api/graphql":
		http.StripPrefix("/api", s.mux).ServeHTTP(w, r)
	case strings.HasPrefix(r.URL.Path, "/api/v3/"):
		http.StripPrefix("/api/v3", s.mux).ServeHTTP(w, r)
	default:
		s.serveGit(w, r)
	}
}

// RoundTrip answers without the network, for tests on a fake clock.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	served := httptest.NewRequest(r.Method, r.URL.RequestURI(), r.Body)
	served.Host, served.Header = r.URL.Host, r.Header
	switch "http://" + r.URL.Host {
	case s.URL:
		s.serveSite(w, served)
	case s.API:
		s.mux.ServeHTTP(w, served)
	case s.Storage:
		s.serveStorage(w, served)
	default:
		return nil, fmt.Errorf("%s is not simgithub", r.URL.Host)
	}
	response := w.Result()
	response.Request = r
	return response, nil
}

// NewToken returns a token of a user.
func (s *Server) NewToken(user string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := "ghp_" + rand.Text()
	s.users[token] = user
	return token
}

// Requests lists what the API has answered so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// SetRateLimit leaves so many requests until reset.
func (s *Server) SetRateLimit(remaining int, reset time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remaining, s.reset = remaining, reset
}

// Fail answers with an error every request whose path contains path, until Recover.
func (s *Server) Fail(path string, status int, message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, failure{path, refuse(status, message)})
}

// Throttle answers every request with a secondary rate limit, until Recover.
func (s *Server) Throttle(retryAfter time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, failure{answer: answer{
		status: http.StatusForbidden, header: http.Header{"Retry-After": {strconv.Itoa(int(retryAfter.Seconds()))}},
		body: problem{Message: "You have exceeded a secondary rate limit.", Status: "403",
			Documentation: "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"},
	}})
}

// Recover ends Fail and Throttle.
func (s *Server) Recover() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = nil
}

// A call is an authenticated request. repo is set if its path names one.
type call struct {
	*http.Request
	user string
	repo *Repository
	body []byte
}

// An answer's body is sent as JSON, unless it is a string.
type answer struct {
	status int
	header http.Header
	body   any
}

type problem struct {
	Message       string    `json:"message"`
	Errors        []mistake `json:"errors,omitempty"`
	Documentation string    `json:"documentation_url"`
	Status        string    `json:"status"`
}

type mistake struct {
	Resource string `json:"resource"`
	Code     string `json:"code"`
	Message  string `json:"message"`
}

func ok(body any) answer      { return answer{status: http.StatusOK, body: body} }
func created(body any) answer { return answer{status: http.StatusCreated, body: body} }
func notFound() answer        { return refuse(http.StatusNotFound, "Not Found") }

func refuse(status int, message string, mistakes ...mistake) answer {
	return answer{status: status, body: problem{message, mistakes, "https://docs.github.com/rest", strconv.Itoa(status)}}
}

func invalid(resource, message string) answer {
	return refuse(http.StatusUnprocessableEntity, "Validation Failed", mistake{resource, "custom", message})
}

// withInput decodes a call's body for its handler.
func withInput[Input any](handler func(call, Input) answer) func(call) answer {
	return func(c call) answer {
		var input Input
		if len(c.body) > 0 && json.Unmarshal(c.body, &input) != nil {
			return refuse(http.StatusBadRequest, "Problems parsing JSON")
		}
		return handler(c, input)
	}
}

// handle adds an endpoint. Its handler runs under the lock, behind the checks that all endpoints share.
func (s *Server) handle(pattern string, handler func(call) answer) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		input, _ := io.ReadAll(r.Body) // what is cut short fails to parse
		s.mu.Lock()
		defer s.mu.Unlock()
		if now := time.Now(); !now.Before(s.reset) {
			s.remaining, s.reset = hourlyLimit, now.Add(time.Hour)
		}
		a := s.answer(call{Request: r, body: input}, handler)
		header := w.Header()
		header.Set("Content-Type", "text/plain; charset=utf-8")
		body, isText := a.body.(string)
		if !isText && a.body != nil {
			data, err := json.Marshal(a.body)
			if err != nil {
				s.t.Error(err)
			}
			body = string(data)
			header.Set("Content-Type", "application/json; charset=utf-8")
		}
		if r.Method == http.MethodGet && a.status == http.StatusOK {
			tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256([]byte(r.Header.Get("Authorization")+body)))
			if header.Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
				a, body = answer{status: http.StatusNotModified}, ""
			}
		}
		if a.status != http.StatusNotModified && a.status != http.StatusUnauthorized {
			s.remaining = max(0, s.remaining-1)
		}
		for name, values := range a.header {
			header[name] = values
		}
		header.Set("X-RateLimit-Limit", strconv.Itoa(hourlyLimit))
		header.Set("X-RateLimit-Remaining", strconv.Itoa(s.remaining))
		header.Set("X-RateLimit-Used", strconv.Itoa(hourlyLimit-s.remaining))
		header.Set("X-RateLimit-Reset", strconv.FormatInt(s.reset.Unix(), 10))
		header.Set("X-RateLimit-Resource", "core")
		s.requests = append(s.requests, Request{r.Method, r.URL.Path, a.status})
		w.WriteHeader(a.status)
		_, _ = io.WriteString(w, body) // the client may have left
	})
}

func (s *Server) answer(c call, handler func(call) answer) answer {
	scheme, token, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	c.user = s.users[token]
	switch {
	case c.UserAgent() == "":
		return refuse(http.StatusForbidden, "Request forbidden by administrative rules. Please make sure your request has a User-Agent header")
	case c.user == "" || !strings.EqualFold(scheme, "bearer") && !strings.EqualFold(scheme, "token"):
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case s.remaining == 0:
		return refuse(http.StatusForbidden, "API rate limit exceeded for user "+c.user+".")
	}
	for _, f := range s.failures {
		if strings.Contains(c.URL.Path, f.path) {
			return f.answer
		}
	}
	if name := c.PathValue("repo"); name != "" {
		// GitHub does not admit that a private repository exists.
		if c.repo = s.repository(c.PathValue("owner") + "/" + name); c.repo == nil || c.repo.roles[c.user] == "" {
			return notFound()
		}
	}
	return handler(c)
}

// paged answers with the page of items that is asked for, inside what wrap makes of it if that is set.
func paged[Item any](c call, items []Item, wrap func(total int, page []Item) any) answer {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size < 1 {
		size = 30
	}
	size = min(size, 100)
	number, _ := strconv.Atoi(query.Get("page"))
	number = max(number, 1)
	page := append([]Item{}, items[min(len(items), (number-1)*size):min(len(items), number*size)]...)
	var links []string
	link := func(relation string, number int) {
		query.Set("page", strconv.Itoa(number))
		path, _, _ := strings.Cut(c.RequestURI, "?")
		links = append(links, fmt.Sprintf(`<http://%s%s?%s>; rel=%q`, c.Host, path, query.Encode(), relation))
	}
	if last := (len(items) + size - 1) / size; number < last {
		link("next", number+1)
		link("last", last)
	}
	if number > 1 {
		link("prev", number-1)
		link("first", 1)
	}
	a := ok(page)
	if wrap != nil {
		a.body = wrap(len(items), page)
	}
	if len(links) > 0 {
		a.header = http.Header{"Link": {strings.Join(links, ", ")}}
	}
	return a
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func nodeID(kind string, id int64) string { return fmt.Sprintf("%s_kw%d", kind, id) }

// now has whole seconds, as GitHub's times do.
func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

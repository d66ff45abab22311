package follow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	requestTimeout = 30 * time.Second
	maxAnswer      = 8 << 20
	// maxCached is how many bytes of answers are kept for one pull request.
	maxCached = 1 << 20
	// reserve is how many of a token's hourly requests are left to its owner and to gh.
	reserve = 100

	errNoRoute = orchestrator.Problem("The agent cannot use GitHub's API for that repository. An admin can give it the repository, with GITHUB_TOKEN in `.env`.")
)

// A client asks about one repository.
type client struct {
	*github.Client
	owner, name string
	// plain sends no token.
	plain *http.Client
	limit *limit
}

func (s *Service) connect(agent store.Agent, repository string, answers *cache) (*client, error) {
	route, ok := s.opts.Route(agent, repository)
	if !ok {
		return nil, errNoRoute
	}
	var token string
	if route.Secret != nil {
		token = route.Secret()
	}
	if token == "" {
		return nil, orchestrator.Problem("GitHub's token is missing. Put it back in `.env`.")
	}
	c := &client{
		owner: path.Base(path.Dir(repository)), name: path.Base(repository), limit: s.limits.of(route.GitHubAPI + token),
		plain: &http.Client{Transport: s.opts.Transport, Timeout: requestTimeout},
	}
	var err error
	c.Client, err = github.NewClient(github.WithTransport(conditional{s.opts.Transport, answers, c.limit}), github.WithAuthToken(token),
		github.WithURLs(new(strings.TrimRight(route.GitHubAPI, "/")+"/"), nil), github.WithTimeout(requestTimeout), github.WithUserAgent("disclaw"))
	return c, err
}

// isFrom reports whether a pull request is from a branch of the repository itself, and not of a fork.
func (c *client) isFrom(pull *github.PullRequest, branch string) bool {
	return pull.GetHead().GetRef() == branch && pull.GetHead().GetRepo().GetID() == pull.GetBase().GetRepo().GetID()
}

// statusOf returns the status with which GitHub refused a request. It is 0 for a rate limit.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}

// explain adds to an error of the API what people can do about it.
func (c *client) explain(err error) error {
	if err == nil {
		return nil
	}
	if _, secondary := errors.AsType[*github.AbuseRateLimitError](err); secondary || statusOf(err) == http.StatusTooManyRequests {
		c.limit.holdUntil(time.Now().Add(time.Minute)) // GitHub asks for that if it names no time
	}
	why := notice.Markdown("GitHub does not answer, or answers with an error. DisClaw's log has the cause.")
	switch until, status := c.limit.until(), statusOf(err); {
	case time.Now().Before(until):
		why = notice.New("GitHub's rate limit for the token is used up, or nearly. It lifts %s.", notice.In(until))
	case status == http.StatusUnauthorized:
		why = notice.Markdown("GitHub rejects the token, which may have expired. Put a new one in `.env`.")
	case status == http.StatusForbidden || status == http.StatusNotFound:
		why = notice.Markdown("GitHub has no such pull request, or the token may not read it. It needs to read pull requests, actions and commit statuses.")
	}
	return fmt.Errorf("%w: %w", why, err)
}

// limits has a limit for each token, since GitHub counts all of a token's requests together.
type limits struct{ byToken sync.Map }

func (l *limits) of(token string) *limit {
	stored, _ := l.byToken.LoadOrStore(hash(token), &limit{})
	return stored.(*limit)
}

// A limit is the time before which no request is sent.
type limit struct {
	mu        sync.Mutex
	notBefore time.Time
}

func (l *limit) until() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.notBefore
}

// holdUntil holds for an hour at most, which is GitHub's window.
func (l *limit) holdUntil(until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until.After(l.notBefore) {
		l.notBefore = time.Now().Add(min(time.Until(until), time.Hour))
	}
}

func (l *limit) read(header http.Header) {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		l.holdUntil(time.Now().Add(time.Duration(seconds) * time.Second))
	}
	reset, _ := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64) // without one, nothing is held
	if remaining, err := strconv.Atoi(header.Get("X-RateLimit-Remaining")); err == nil && remaining < reserve {
		l.holdUntil(time.Unix(reset+1, 0))
	}
}

// A cache keeps the answers of one poll for the next.
type cache struct {
	earlier, latest map[string]cached
	size            int
}

type cached struct {
	tag, link string
	body      []byte
}

// beginPoll drops what the last poll did not ask for.
func (c *cache) beginPoll() { c.earlier, c.latest, c.size = c.latest, map[string]cached{}, 0 }

func (c *cache) keep(address string, answer cached) {
	if c.latest != nil && answer.tag != "" && c.size+len(answer.body) <= maxCached {
		c.latest[address], c.size = answer, c.size+len(answer.body)
	}
}

// conditional asks only whether an answer has changed, which GitHub does not count against the rate limit.
type conditional struct {
	next    http.RoundTripper
	answers *cache
	limit   *limit
}

func (t conditional) RoundTrip(request *http.Request) (*http.Response, error) {
	if time.Now().Before(t.limit.until()) {
		return nil, errors.New("waiting for the rate limit")
	}
	address := request.URL.String()
	answer, known := t.answers.earlier[address]
	if known {
		request = request.Clone(request.Context())
		request.Header.Set("If-None-Match", answer.tag)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	t.limit.read(response.Header)
	switch {
	case response.StatusCode == http.StatusNotModified && known:
		response.StatusCode, answer.link = http.StatusOK, cmp.Or(response.Header.Get("Link"), answer.link)
		response.Header.Set("Link", answer.link)
	case response.StatusCode == http.StatusOK:
		answer = cached{tag: response.Header.Get("ETag"), link: response.Header.Get("Link")}
		answer.body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswer))
	default:
		return response, nil
	}
	response.Body.Close()
	if err != nil {
		return nil, err
	}
	t.answers.keep(address, answer)
	response.Body = io.NopCloser(bytes.NewReader(answer.body))
	return response, nil
}

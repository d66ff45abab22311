package gateway

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/sandbox/gitpush"
)

const receivePack, uploadPack = "git-receive-pack", "git-upload-pack"

var (
	// gitRequest matches the method, path and query of the four requests that git makes, and of those of LFS.
	gitRequest = regexp.MustCompile(`^(?:GET (?:/[\w.~+@-]+)+/info/refs\?service=git-(?:upload|receive)-pack|POST (?:/[\w.~+@-]+)+/git-(?:upload|receive)-pack\?|` +
		`POST (?:/[\w.~+@-]+)+` + lfsObjects + `batch\?|(?:GET|PUT|POST) (?:/[\w.~+@-]+)+` + lfsObjects + transferName + `\?)$`)
	gitEndpoint = regexp.MustCompile(`(?:/info/refs|/git-(?:upload|receive)-pack|` + lfsObjects + `(?:batch|` + transferName + `))$`)
)

func (c *routeCall) serveGit(w http.ResponseWriter, r *http.Request) {
	if !gitRequest.MatchString(r.Method+" "+c.rest+"?"+r.URL.RawQuery) || strings.Contains(c.rest, "?") {
		c.run.deny(w, requestAction(r), "this route is only for git's clone, fetch and push, with their LFS files")
		return
	}
	repository := repositoryIn(c.rest)
	switch {
	case !c.lists(repository):
		c.serveUnlisted(w, r, repository)
	case path.Base(c.rest) == "batch":
		c.serveBatch(w, r, repository)
	case path.Base(c.rest) == receivePack:
		c.servePush(w, r, path.Join(c.upstream.Path, repository))
	case path.Base(c.rest) == uploadPack, path.Base(c.rest) == "refs":
		c.forward(w, r, requestAction(r))
	default:
		c.serveTransfer(w, r)
	}
}

// serveUnlisted sends git to the host itself, with no secret, if the network policy lets the container connect there.
func (c *routeCall) serveUnlisted(w http.ResponseWriter, r *http.Request, repository string) {
	if mayEscape(repository+"/") || !c.gateway.judgeName(r, c.run, c.dest.target).allowed {
		action := Action{Kind: Request, Target: fmt.Sprintf("%.*s", maxTargetRunes, c.address(repository))}
		c.run.deny(w, action, strings.TrimSpace("this agent has not been given that repository. "+c.gateway.policy.RepositoryFix))
		return
	}
	direct := c.upstream.JoinPath(c.rest)
	direct.RawQuery = r.URL.RawQuery
	http.Redirect(w, r, direct.String(), http.StatusTemporaryRedirect)
}

// address is that of a repository of the route.
func (c *routeCall) address(repository string) string {
	return c.upstream.Scheme + "://" + c.upstream.Host + path.Join("/", c.upstream.Path, repository)
}

// repositoryIn returns the repository that the path of one of git's requests is about.
func repositoryIn(rest string) string { return bareName(gitEndpoint.ReplaceAllString(rest, "")) }

func bareName(repository string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Trim(repository, "/")), ".git")
}

func (c *routeCall) lists(repository string) bool {
	if mayEscape(repository + "/") { // Without its ".git", a name can be empty or a step up.
		return false
	}
	return slices.ContainsFunc(c.Repositories, func(listed string) bool {
		return bareName(listed) == repository || bareName(listed) == path.Join(path.Dir(repository), "*")
	})
}

const (
	maxPushBytes = 2 << 30
	// maxReportBytes is how much of the host's answer to a push is searched for rejections.
	maxReportBytes = 1 << 20
)

// servePush has a push decided by the Run. repository is its whole path at the host.
func (c *routeCall) servePush(w http.ResponseWriter, r *http.Request, repository string) {
	defer awaitSlot(r, c.gateway.pushSlot)()
	action := Action{Kind: Push, Target: c.upstream.Scheme + "://" + c.upstream.Host + path.Join("/", repository)}
	push, err := readPush(w, r)
	if err != nil {
		c.run.deny(w, action, err.Error())
		return
	}
	if len(push.Updates) == 0 { // Before a large push, git tries its credentials with an empty one.
		answerPush(w, push, "")
		return
	}
	push.Examine(r.Context(), c.fetch)
	action.Updates, action.Options, action.Review = push.Updates, push.Options, push.Reviewer(c.fetch)
	if allowed, reason := c.run.Ask(r.Context(), action); !allowed {
		// It is answered as a git server would, because git shows no text of an HTTP error at this stage.
		if report, wanted := push.Rejection(refusalText("this push", reason)); wanted {
			answerPush(w, push, report)
		} else {
			writeText(w, http.StatusForbidden, refusalText("this push", reason))
		}
		return
	}
	c.sendPush(w, r, push, action)
}

func readPush(w http.ResponseWriter, r *http.Request) (*gitpush.Request, error) {
	if r.ContentLength > maxPushBytes {
		return nil, fmt.Errorf("a push may hold at most %d GB", maxPushBytes>>30)
	}
	body := r.Body
	if r.Header.Get("Content-Encoding") != "" {
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			return nil, gitpush.ErrMalformed
		}
	}
	return gitpush.Read(http.MaxBytesReader(w, body, maxPushBytes))
}

func answerPush(w http.ResponseWriter, push *gitpush.Request, report string) {
	_, _ = io.Copy(io.Discard, push.Body) // Git reads the answer only once it has sent everything.
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	_, _ = io.WriteString(w, report)
}

// sendPush passes an allowed push on, and tells the Run of the updates that the host rejects.
func (c *routeCall) sendPush(w http.ResponseWriter, r *http.Request, push *gitpush.Request, action Action) {
	// The upstream gets the very bytes that were judged, so it cannot unpack them to something else.
	r.Body, r.Header = readCloser{push.Body, r.Body}, r.Header.Clone()
	if r.Header.Get("Content-Encoding") != "" {
		r.Header.Del("Content-Encoding")
		r.ContentLength = -1
	}
	r.Header.Del("Accept-Encoding") // so that the answer can be read

	var status int
	var report bytes.Buffer
	c.observe = func(response *http.Response) {
		status = response.StatusCode
		start := io.TeeReader(io.LimitReader(response.Body, maxReportBytes), &report)
		response.Body = readCloser{io.MultiReader(start, response.Body), response.Body}
	}
	defer func() { // forward panics if the client hangs up
		rejected, reason := push.Rejected(report.Bytes())
		if status >= http.StatusMultipleChoices && status < http.StatusInternalServerError { // After a 5xx, nobody knows.
			rejected, reason = slices.Clone(push.Updates), fmt.Sprint("status ", status)
		}
		for i := range rejected {
			rejected[i].Rejected = true
		}
		if len(rejected) > 0 {
			reason = redact(reason, c.gitAuth(), c.secret)
			c.run.Judged(Action{Kind: Push, Target: action.Target, Updates: rejected}, false, fmt.Sprintf("the git host rejected it: %.200s", reason))
		}
	}()
	c.forward(w, r, action)
}

// fetch sends a request to git-upload-pack of the repository that is being pushed to.
func (c *routeCall) fetch(ctx context.Context, request []byte) (io.ReadCloser, error) {
	egress := c.gateway.policy.Egress
	dest, err := egress.resolve(ctx, c.dest)
	if err != nil {
		return nil, err
	}
	address := *c.upstream
	address.Path, address.RawPath = path.Join("/", c.upstream.Path, c.rest, "..", uploadPack), ""
	out, err := http.NewRequestWithContext(context.WithValue(ctx, destinationKey{}, dest), http.MethodPost, address.String(), bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	out.Header.Set("Content-Type", "application/x-git-upload-pack-request")
	if bytes.HasPrefix(request[4:], []byte(gitpush.CommandPrefix)) {
		out.Header.Set("Git-Protocol", "version=2")
	}
	c.authorize(out.Header)
	response, err := egress.single.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the host answered %s", response.Status)
	}
	return response.Body, nil
}

package gateway

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/hostrule"
)

// A git host answers an LFS batch with an address and headers for each file, and those may hold its
// token. So the gateway keeps them, and gives the container a name on the route for each transfer.

const (
	lfsObjects   = "/info/lfs/objects/"
	transferName = `[A-Z2-7]{26}`
	lfsType      = "application/vnd.git-lfs+json"

	maxBatchBytes, maxBatchFiles = 1 << 20, 1000
	// maxTransfers bounds those that a Gateway keeps. The oldest go first.
	maxTransfers    = 5000
	maxLFSRedirects = 3
)

var lfsObjectID = regexp.MustCompile(`^[0-9a-f]{64}$`)

// A batch is a request of the batch API or its answer, with only the fields that are passed on.
type batch struct {
	Operation string `json:"operation,omitempty"`
	Ref       *struct {
		Name string `json:"name"`
	} `json:"ref,omitempty"`
	Objects []lfsObject `json:"objects"`
}

type lfsObject struct {
	ID      string               `json:"oid"`
	Size    int64                `json:"size"`
	Actions map[string]lfsAction `json:"actions,omitempty"`
	Error   *lfsError            `json:"error,omitempty"`
}

type lfsAction struct {
	Address   string            `json:"href"`
	Header    map[string]string `json:"header,omitempty"`
	ExpiresIn int               `json:"expires_in,omitempty"`
	ExpiresAt string            `json:"expires_at,omitempty"`
	// anonymous keeps the route's secret back, also from the git host.
	anonymous bool
}

type lfsError struct {
	Code    int    `json:"code,omitempty"`
	Message string `json:"message"`
}

// A transfer is one request that the git host has offered, and the container may make at path.
type transfer struct {
	lfsAction

	path, method string
	object       lfsObject
}

// lfsMethods has, for each operation, the method of each of its actions.
var lfsMethods = map[string]map[string]string{
	"download": {"download": http.MethodGet},
	"upload":   {"upload": http.MethodPut, "verify": http.MethodPost},
}

func readBatch(body io.Reader) (b batch, err error) {
	err = json.NewDecoder(io.LimitReader(body, maxBatchBytes)).Decode(&b)
	if err != nil || len(b.Objects) > maxBatchFiles || slices.ContainsFunc(b.Objects, func(o lfsObject) bool {
		return !lfsObjectID.MatchString(o.ID) || o.Size < 0 || o.Size > 1<<40
	}) {
		return b, fmt.Errorf("it is not an LFS batch of at most %d files", maxBatchFiles)
	}
	return b, nil
}

func (c *routeCall) serveBatch(w http.ResponseWriter, r *http.Request, repository string) {
	asked, err := readBatch(r.Body)
	methods := lfsMethods[asked.Operation]
	if err != nil || methods == nil {
		c.run.deny(w, requestAction(r), cmp.Or(err, errors.New("an LFS batch is for a download or an upload")).Error())
		return
	}
	for i, object := range asked.Objects {
		asked.Objects[i] = lfsObject{ID: object.ID, Size: object.Size}
	}
	c.run.Judged(requestAction(r), true, "it is on the route "+c.Name)
	offered, err := c.askHost(r.Context(), asked)
	if err != nil {
		writeLFSError(w, err)
		return
	}
	upload := Action{Kind: Push, Target: c.address(repository)}
	for _, object := range offered.Objects {
		if _, wanted := object.Actions["upload"]; wanted && asked.Operation == "upload" {
			upload.LFS.Files, upload.LFS.Bytes = upload.LFS.Files+1, upload.LFS.Bytes+object.Size
		}
	}
	if upload.LFS.Files > 0 {
		if allowed, reason := c.run.Ask(r.Context(), upload); !allowed {
			writeLFSError(w, replacement{http.StatusUnprocessableEntity, refusalText("this upload of LFS files", reason)})
			return
		}
	}
	for _, object := range offered.Objects {
		if object.Error != nil {
			object.Error.Message = redact(object.Error.Message, c.gitAuth(), c.secret)
		}
		maps.DeleteFunc(object.Actions, func(name string, _ lfsAction) bool { return methods[name] == "" })
		for name, action := range object.Actions {
			at := c.Path() + path.Dir(c.rest) + "/" + rand.Text()
			c.gateway.keep(transfer{lfsAction: action, path: at, method: methods[name], object: lfsObject{ID: object.ID, Size: object.Size}})
			action.Address, action.Header = "http://"+r.Host+at, nil
			object.Actions[name] = action
		}
	}
	w.Header().Set("Content-Type", lfsType)
	_ = json.NewEncoder(w).Encode(batch{Objects: offered.Objects}) // It fails only when the client has gone.
}

func (c *routeCall) askHost(ctx context.Context, asked batch) (batch, error) {
	ctx, watch, stop := c.gateway.policy.Egress.watchIdle(ctx)
	defer stop()
	body, _ := json.Marshal(asked) // which cannot fail
	action := lfsAction{Address: c.upstream.JoinPath(c.rest).String(), Header: map[string]string{"Accept": lfsType}}
	response, err := c.sendLFS(ctx, c.dest, http.MethodPost, action, bytes.NewReader(body), int64(len(body)))
	if err != nil {
		return batch{}, err
	}
	defer response.Body.Close()
	offered, err := readBatch(watch(response.Body))
	if err != nil {
		return offered, replacement{http.StatusUnprocessableEntity, "DisClaw could not read the git host's answer: " + err.Error()}
	}
	return offered, nil
}

func (g *Gateway) keep(t transfer) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.transfers = append(g.transfers[max(0, len(g.transfers)+1-maxTransfers):], t)
}

func (g *Gateway) findTransfer(r *http.Request) (transfer, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, t := range slices.Backward(g.transfers) {
		if t.path == r.URL.EscapedPath() && t.method == r.Method {
			return t, true
		}
	}
	return transfer{}, false
}

// serveTransfer takes nothing from the container's request but the bytes of an upload.
func (c *routeCall) serveTransfer(w http.ResponseWriter, r *http.Request) {
	t, found := c.gateway.findTransfer(r)
	if !found || t.method == http.MethodPut && r.ContentLength != t.object.Size {
		c.run.deny(w, requestAction(r), "the git host has offered no such LFS transfer")
		return
	}
	for redirects := 0; ; redirects++ {
		err := c.relayTransfer(w, r, t)
		if moved, is := errors.AsType[redirect](err); is && redirects < maxLFSRedirects {
			t.lfsAction = lfsAction{Address: moved.address, anonymous: !c.isOwnLFS(moved.address)} // without the action's headers
			continue
		}
		if err != nil {
			writeLFSError(w, err)
		}
		return
	}
}

// A redirect is the answer to a download that is stored elsewhere.
type redirect struct{ address string }

func (redirect) Error() string { return "there were too many redirects" }

// relayTransfer makes one request. It writes nothing if it returns an error.
func (c *routeCall) relayTransfer(w http.ResponseWriter, r *http.Request, t transfer) error {
	dest, err := c.storageAt(r, t.Address) // A person may be asked, so the idle time starts afterwards.
	if err != nil {
		return err
	}
	ctx, watch, stop := c.gateway.policy.Egress.watchIdle(r.Context())
	defer stop()
	var body io.Reader
	var length int64
	if t.method == http.MethodPost {
		verified, _ := json.Marshal(t.object) // which cannot fail
		body, length = bytes.NewReader(verified), int64(len(verified))
	} else if t.method == http.MethodPut && t.object.Size > 0 {
		body, length = watch(r.Body), t.object.Size
	}
	response, err := c.sendLFS(ctx, dest, t.method, t.lfsAction, body, length)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if t.method == http.MethodGet {
		if _, err := io.Copy(w, io.LimitReader(watch(response.Body), t.object.Size)); err != nil {
			panic(http.ErrAbortHandler)
		}
	}
	return nil
}

var errLFSAddress = errors.New("the git host named an address that is not valid, or not https")

func (c *routeCall) isUpstream(dest destination) bool {
	return dest.scheme == c.dest.scheme && dest.target == c.dest.target
}

// isOwnLFS reports whether an address has the path of an LFS file of the call's repository. A redirect may come from
// any storage, and the secret opens more at the git host than the agent was given.
func (c *routeCall) isOwnLFS(named string) bool {
	address, err := url.Parse(named)
	if err != nil {
		return false
	}
	repository, id, _ := strings.Cut(address.EscapedPath(), lfsObjects)
	return lfsObjectID.MatchString(id) && bareName(repository) == bareName(path.Join(c.upstream.Path, repositoryIn(c.rest)))
}

// storageAt judges an address that the git host has named. A route opens only its own upstream, so
// any other host is left to the network policy.
func (c *routeCall) storageAt(r *http.Request, named string) (dest destination, err error) {
	address, err := url.Parse(named)
	if err != nil || address.Scheme != "https" && address.Scheme != c.upstream.Scheme {
		return dest, errLFSAddress
	}
	dest.scheme = address.Scheme
	if dest.target, err = hostrule.ParseTarget(address.Host, defaultPort(address)); err != nil {
		return dest, errLFSAddress
	}
	if c.isUpstream(dest) {
		return c.dest, nil
	}
	if !c.gateway.policy.AnyLFSStorage {
		if judged := c.gateway.judgeName(r, c.run, dest.target); !judged.allowed {
			return dest, fmt.Errorf("they are stored at %s, which this agent may not reach: %s", dest.target, judged.reason)
		}
	}
	return dest, nil
}

// sendLFS returns only a successful response.
func (c *routeCall) sendLFS(ctx context.Context, dest destination, method string, action lfsAction, body io.Reader, length int64) (*http.Response, error) {
	out, err := c.lfsRequest(ctx, dest, method, action, body)
	if err != nil {
		return nil, err
	}
	out.ContentLength = length
	response, err := c.gateway.policy.Egress.single.RoundTrip(out)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", out.URL.Host, errUnreachable)
	} else if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	_ = response.Body.Close()
	if next, err := response.Location(); err == nil && method == http.MethodGet {
		return nil, redirect{next.String()}
	}
	return nil, cmp.Or[error](c.inspect(response), replacement{response.StatusCode, fmt.Sprintf("%s answered with status %d.", out.URL.Host, response.StatusCode)})
}

// lfsRequest gives the route's secret only to the route's own upstream.
func (c *routeCall) lfsRequest(ctx context.Context, dest destination, method string, action lfsAction, body io.Reader) (*http.Request, error) {
	resolved, err := c.gateway.policy.Egress.resolve(ctx, dest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dest.target, err)
	}
	out, err := http.NewRequestWithContext(context.WithValue(ctx, destinationKey{}, resolved), method, action.Address, body)
	if err != nil {
		return nil, errLFSAddress
	}
	if c.isUpstream(dest) && !action.anonymous {
		c.authorize(out.Header)
	}
	if body != nil {
		out.Header.Set("Content-Type", map[string]string{http.MethodPost: lfsType, http.MethodPut: "application/octet-stream"}[method])
	}
	for name, value := range action.Header {
		if !strings.EqualFold(name, "Transfer-Encoding") {
			out.Header.Set(name, value)
		}
	}
	return out, nil
}

// writeLFSError answers in the form whose message git-lfs shows.
func writeLFSError(w http.ResponseWriter, err error) {
	answer, replaced := errors.AsType[replacement](err)
	if !replaced {
		answer = replacement{http.StatusUnprocessableEntity, fmt.Sprintf("DisClaw could not reach the LFS files: %v.", err)}
	}
	w.Header().Set("Content-Type", lfsType)
	w.WriteHeader(answer.status)
	_ = json.NewEncoder(w).Encode(lfsError{Message: answer.text}) // It fails only when the client has gone.
}

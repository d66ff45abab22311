package gateway

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxPushBytes    = 2 << 30
	maxCommandBytes = 1 << 20
	maxRefs         = 1000
	flushPacket     = "0000"
)

var (
	// smartHTTP matches the method, path and query of the four requests that git makes.
	smartHTTP = regexp.MustCompile(
		`^(?:GET ((?:/[\w.~+@-]+)+)/info/refs\?service=git-(?:upload|receive)-pack|POST ((?:/[\w.~+@-]+)+)/git-(?:upload|receive)-pack\?)$`)
	// refCommand matches the old object, the new one and the ref, whose name a person can be shown.
	refCommand = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64}) ([0-9a-f]{40}|[0-9a-f]{64}) (refs/[^\pC\pZ:\x{FFFD}]{1,500})$`)

	errBadPush = errors.New("the push could not be read as git's list of refs")
)

func (c *routeCall) serveGit(w http.ResponseWriter, r *http.Request) {
	match := smartHTTP.FindStringSubmatch(r.Method + " " + c.rest + "?" + r.URL.RawQuery)
	if match == nil || strings.Contains(c.rest, "?") {
		c.run.deny(w, requestAction(r), "this route is only for git's clone, fetch and push")
		return
	}
	repository := bareName(match[1] + match[2])
	switch {
	case !c.lists(repository):
		c.run.deny(w, requestAction(r), "this agent has not been given that repository")
	case strings.HasSuffix(c.rest, "/git-receive-pack"):
		c.servePush(w, r, c.upstream.Scheme+"://"+c.upstream.Host+path.Join("/", c.upstream.Path, repository))
	default:
		c.forward(w, r, requestAction(r))
	}
}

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

func (c *routeCall) servePush(w http.ResponseWriter, r *http.Request, address string) {
	request, err := readPush(w, r)
	if err != nil {
		c.run.deny(w, Action{Kind: Push, Target: address}, err.Error())
		return
	}
	if len(request.refs) == 0 { // Before a large push, git tries its credentials with an empty one.
		request.answer(w, "")
		return
	}
	action := Action{Kind: Push, Target: address, Refs: request.refs}
	if allowed, reason := c.run.Ask(r.Context(), action); !allowed {
		request.reject(w, refusalText("this push", reason))
		return
	}
	// The upstream gets the very bytes that were read, so it cannot unpack them to something else.
	r.Body = readCloser{io.MultiReader(&request.commands, request.rest), r.Body}
	if r.Header.Get("Content-Encoding") != "" {
		r.Header = r.Header.Clone()
		r.Header.Del("Content-Encoding")
		r.ContentLength = -1
	}
	c.forward(w, r, action)
}

// A push is a request to git-receive-pack that has been read to the end of its commands.
type push struct {
	refs         []string
	capabilities []string
	commands     bytes.Buffer
	rest         io.Reader // push options and the pack, neither of which can name a ref
}

func readPush(w http.ResponseWriter, r *http.Request) (*push, error) {
	body := r.Body
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" {
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			return nil, errBadPush
		}
	}
	if r.ContentLength > maxPushBytes {
		return nil, fmt.Errorf("a push may hold at most %d GB", maxPushBytes>>30)
	}
	p := &push{rest: http.MaxBytesReader(w, body, maxPushBytes)}
	packets := io.TeeReader(io.LimitReader(p.rest, maxCommandBytes), &p.commands)
	for {
		line, err := readPacket(packets)
		if err != nil || line == "" {
			return p, err
		}
		if err := p.add(line); err != nil {
			return nil, err
		}
	}
}

// readPacket reads one pkt-line. It returns "" for the flush packet alone.
func readPacket(r io.Reader) (string, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return "", errBadPush
	}
	if string(header[:]) == flushPacket {
		return "", nil
	}
	size, err := strconv.ParseUint(string(header[:]), 16, 16)
	if err != nil || int(size) <= len(header) {
		return "", errBadPush
	}
	line := make([]byte, int(size)-len(header))
	if _, err := io.ReadFull(r, line); err != nil {
		return "", errBadPush
	}
	return string(line), nil
}

func (p *push) add(line string) error {
	command, capabilities, found := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00")
	if found {
		p.capabilities = strings.Fields(capabilities)
	}
	switch match := refCommand.FindStringSubmatch(command); {
	case strings.HasPrefix(command, "shallow "):
	case command == "push-cert":
		return errors.New("signed pushes are not supported; push with --no-signed")
	case match == nil:
		return errBadPush
	case len(p.refs) == maxRefs:
		return fmt.Errorf("a push may change at most %d refs", maxRefs)
	case strings.Trim(match[1], "0") == "":
		p.refs = append(p.refs, ":"+match[2])
	default:
		p.refs = append(p.refs, match[2])
	}
	return nil
}

// reject answers as a git server would, because git shows no text of an HTTP error at this stage.
func (p *push) reject(w http.ResponseWriter, reason string) {
	if !slices.Contains(p.capabilities, "report-status") && !slices.Contains(p.capabilities, "report-status-v2") {
		writeText(w, http.StatusForbidden, reason)
		return
	}
	reason = strings.Join(strings.Fields(reason), " ")
	lines := []string{packet("unpack ok\n")}
	for _, ref := range p.refs {
		lines = append(lines, packet(fmt.Sprintf("ng %s %.500s\n", strings.TrimPrefix(ref, ":"), reason)))
	}
	lines = append(lines, flushPacket)
	if slices.Contains(p.capabilities, "side-band-64k") {
		for i, line := range lines {
			lines[i] = packet("\x01" + line)
		}
		lines = append(lines, flushPacket)
	}
	p.answer(w, strings.Join(lines, ""))
}

func (p *push) answer(w http.ResponseWriter, result string) {
	_, _ = io.Copy(io.Discard, p.rest) // Git listens only once it has sent everything.
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	_, _ = io.WriteString(w, result)
}

func packet(data string) string { return fmt.Sprintf("%04x%s", len(data)+4, data) }

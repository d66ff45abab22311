package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/sandbox/gateway"
)

var gitRoute = gateway.Route{Name: "git", Upstream: "http://git.test", Git: true, Repositories: []string{"owner/app"}, Secret: func() string { return secret }}

func TestLFSGoesOnlyWhereTheHostSaysAndShowsNoToken(t *testing.T) {
	const objects = "/routes/git/owner/app.git/info/lfs/objects/"
	id := strings.Repeat("a", 64)
	var storage, uploaded atomic.Value
	policy := gateway.Policy{Routes: []gateway.Route{gitRoute}, AnyLFSStorage: true}
	w := newNetwork(t, policy, gateway.EgressOptions{}, names{"inside.test": {"10.0.0.1"}}, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		assert.Equal(t, r.Host == "git.test", password == secret, "only the git host gets the secret, and not %s", r.Host)
		switch {
		case strings.HasSuffix(r.URL.Path, "/batch"):
			assert.NotContains(t, string(body), "extra")
			fmt.Fprintf(w, `{"objects": [{"oid": %q, "size": 5, "actions": {"download": %[2]s, "upload": %[2]s}}]}`, id,
				fmt.Sprintf(`{"href": "http://%s/file", "header": {"X-Token": %q}}`, storage.Load(), secret))
		case r.Method == http.MethodPut:
			uploaded.Store(string(body))
		case r.Host == "git.test":
			http.Redirect(w, r, "http://storage.test/signed", http.StatusFound)
		default:
			assert.Empty(t, r.Header.Get("X-Token"))
			fmt.Fprint(w, "large")
		}
	})
	batch := func(operation, at string) (transfer, answer string) {
		storage.Store(at)
		_, answer = w.ask(t, "POST "+objects+"batch", fmt.Sprintf(`{"operation": %q, "extra": 1, "objects": [{"oid": %q, "size": 5}]}`, operation, id))
		assert.NotContains(t, answer, secret)
		return regexp.MustCompile(objects + `\w+`).FindString(answer), answer
	}
	requireAnswer := func(line, body, want string) {
		t.Helper()
		_, answer := w.ask(t, line, body)
		require.Contains(t, answer, want)
	}

	download, _ := batch("download", "git.test")
	requireAnswer("GET "+download, "", "large")
	requireAnswer("PUT "+download, "bytes", "no such LFS transfer")
	download, _ = batch("download", "inside.test")
	requireAnswer("GET "+download, "", "private network")
	requireAnswer("POST /routes/git/owner/other.git/info/lfs/objects/batch", "{}", "not been given")

	upload, answer := batch("upload", "storage.test")
	require.Empty(t, upload)
	require.Contains(t, answer, "the owner said no")
	w.consent.Store(true)
	upload, _ = batch("upload", "storage.test")
	requireAnswer("PUT "+upload, "more than was allowed", "no such LFS transfer")
	status, _ := w.ask(t, "PUT "+upload, "bytes")
	require.Equal(t, http.StatusOK, status)
	require.Equal(t, "bytes", uploaded.Load())
}

func TestARepositoryThatIsNotListedIsLeftToTheNetworkPolicy(t *testing.T) {
	const refs = "/owner/other/info/refs?service=git-upload-pack"
	policy := gateway.Policy{Mode: "ask", Routes: []gateway.Route{gitRoute}, RepositoryFix: "Ask for it"}
	for allowed, want := range map[bool]string{false: "not been given that repository. Ask for it.", true: `href="http://git.test` + refs} {
		w := newNetwork(t, policy, gateway.EgressOptions{}, nil, hello)
		w.consent.Store(allowed)
		_, answer := w.ask(t, "GET /routes/git"+refs, "")
		assert.Contains(t, answer, want)
		events := w.take()
		assert.Equal(t, "ask git.test:80", events[0])
		assert.NotContains(t, strings.Join(events, "\n"), "dial")
	}
}

func TestLFSStorageAtAnotherHostIsLeftToTheNetworkPolicy(t *testing.T) {
	const objects = "/routes/git/owner/app.git/info/lfs/objects/"
	object := fmt.Sprintf(`"oid": %q, "size": 5`, strings.Repeat("a", 64))
	for _, named := range []string{"storage.test", "git.test"} { // The second redirects to the first.
		for _, c := range []struct {
			mode             string
			consent, reached bool
		}{{"none", true, false}, {"list", true, false}, {"ask", false, false}, {"ask", true, true}} {
			var reached atomic.Bool
			policy := gateway.Policy{Mode: c.mode, Routes: []gateway.Route{gitRoute}}
			w := newNetwork(t, policy, gateway.EgressOptions{}, nil, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.Method == http.MethodPost:
					fmt.Fprintf(w, `{"objects": [{%s, "actions": {"download": {"href": "http://%s/file"}}}]}`, object, named)
				case r.Host == "git.test":
					http.Redirect(w, r, "http://storage.test/file", http.StatusFound)
				default:
					reached.Store(true)
					fmt.Fprint(w, "large")
				}
			})
			w.consent.Store(c.consent)
			_, answer := w.ask(t, "POST "+objects+"batch", `{"operation": "download", "objects": [{`+object+`}]}`)
			_, answer = w.ask(t, "GET "+regexp.MustCompile(objects+`\w+`).FindString(answer), "")
			assert.Equal(t, c.reached, reached.Load(), "%s %v", named, c)
			assert.Contains(t, answer, map[bool]string{true: "large", false: "stored at storage.test:80, which this agent may not reach"}[c.reached])
		}
	}
}

func TestAnLFSRedirectGetsTheSecretOnlyForTheRepositorysOwnFiles(t *testing.T) {
	const objects = "/owner/app.git/info/lfs/objects/"
	id := strings.Repeat("a", 64)
	object := fmt.Sprintf(`"oid": %q, "size": 5`, id)
	for target, want := range map[string]string{
		objects + id: "known", "/api/v3/user": "guest", "/owner/other.git/info/lfs/objects/" + id: "guest",
		objects + "%2e%2e/%2e%2e/" + id: "guest", "/owner/app/settings": "guest",
	} {
		policy := gateway.Policy{Routes: []gateway.Route{gitRoute}, AnyLFSStorage: true}
		w := newNetwork(t, policy, gateway.EgressOptions{}, nil, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodPost:
				fmt.Fprintf(w, `{"objects": [{%s, "actions": {"download": {"href": "http://storage.test/file"}}}]}`, object)
			case r.Host == "storage.test":
				http.Redirect(w, r, "http://git.test"+target, http.StatusFound)
			case r.Header.Get("Authorization") != "":
				fmt.Fprint(w, "known")
			default:
				fmt.Fprint(w, "guest")
			}
		})
		_, answer := w.ask(t, "POST /routes/git"+objects+"batch", `{"operation": "download", "objects": [{`+object+`}]}`)
		_, answer = w.ask(t, "GET "+regexp.MustCompile("/routes/git"+objects+`\w+`).FindString(answer), "")
		assert.Equal(t, want, answer, target)
	}
}

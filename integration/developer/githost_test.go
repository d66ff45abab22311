//go:build integration || slow

package developer_test

import (
	"crypto/rand"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// files maps paths to their text.
type files map[string]string

// A gitHost serves private repositories to whoever has its token.
type gitHost struct {
	t                *testing.T
	url, token, root string

	mu    sync.Mutex
	paths []string
}

func newGitHost(t *testing.T) *gitHost {
	t.Helper()
	h := &gitHost{t: t, token: "git-token-" + rand.Text(), root: t.TempDir()}
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + h.root, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1", "REMOTE_USER=owner",
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		h.paths = append(h.paths, r.URL.Path)
		h.mu.Unlock()
		if _, password, _ := r.BasicAuth(); password != h.token {
			w.Header().Set("WWW-Authenticate", "Basic")
			http.Error(w, "token required", http.StatusUnauthorized)
			return
		}
		r.TransferEncoding = nil // cgi refuses chunks, though the backend reads to the end
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

// add makes a repository with one commit, and returns its address.
func (h *gitHost) add(name string, content files) string {
	h.t.Helper()
	tree := h.t.TempDir()
	for path, text := range content {
		require.NoError(h.t, os.WriteFile(filepath.Join(tree, path), []byte(text), 0o644))
	}
	require.NoError(h.t, os.MkdirAll(h.folder(name), 0o755))
	h.git(name, "init", "--bare", "--initial-branch=main")
	h.git(name, "--work-tree="+tree, "add", "--all")
	h.git(name, "--work-tree="+tree, "-c", "user.name=owner", "-c", "user.email=owner@example.test", "commit", "--message=Begin")
	return h.url + "/team/" + name + ".git"
}

func (h *gitHost) folder(name string) string { return filepath.Join(h.root, "team", name+".git") }

func (h *gitHost) git(name string, args ...string) string {
	h.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Env = []string{"GIT_DIR=" + h.folder(name), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	require.NoError(h.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// requested lists the paths of all requests so far, one a line.
func (h *gitHost) requested() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.Join(h.paths, "\n")
}

package harness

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

// A GitHost serves private repositories to whoever has its token.
type GitHost struct {
	t          *testing.T
	URL, Token string
	root       string

	mu    sync.Mutex
	paths []string
	// large has the content of the LFS files, by their ids.
	large sync.Map
}

// NewGitHost returns a GitHost that lasts until the test ends.
func NewGitHost(t *testing.T) *GitHost {
	t.Helper()
	h := &GitHost{t: t, Token: "git-token-" + rand.Text(), root: t.TempDir()}
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + h.root, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1", "REMOTE_USER=owner",
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		h.paths = append(h.paths, r.URL.Path)
		h.mu.Unlock()
		if _, password, _ := r.BasicAuth(); password != h.Token {
			w.Header().Set("WWW-Authenticate", "Basic")
			http.Error(w, "token required", http.StatusUnauthorized)
			return
		}
		if strings.Contains(r.URL.Path, "/info/lfs/") {
			h.serveLFS(w, r)
			return
		}
		r.TransferEncoding = nil // cgi refuses chunks, though the backend reads to the end
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	h.URL = server.URL
	return h
}

// Add makes a repository with one commit, and returns its address.
func (h *GitHost) Add(name string, content map[string]string) string {
	h.t.Helper()
	require.NoError(h.t, os.MkdirAll(h.folder(name), 0o755))
	h.Git(name, "init", "--bare", "--initial-branch=main")
	h.Commit(name, "Begin", content)
	return h.URL + "/team/" + name + ".git"
}

// Commit adds or changes files on main, as somebody other than the agent.
func (h *GitHost) Commit(name, subject string, content map[string]string) {
	h.t.Helper()
	tree := h.t.TempDir()
	for path, text := range content {
		require.NoError(h.t, os.MkdirAll(filepath.Dir(filepath.Join(tree, path)), 0o755))
		require.NoError(h.t, os.WriteFile(filepath.Join(tree, path), []byte(text), 0o644))
	}
	if h.Git(name, "branch", "--list") != "" {
		h.Git(name, "read-tree", "main")
	}
	h.Git(name, "--work-tree="+tree, "add", "--ignore-removal", ".")
	h.Git(name, "--work-tree="+tree, "-c", "user.name=owner", "-c", "user.email=owner@example.test", "commit", "--message="+subject)
}

// AddSubmodule commits a submodule at path, which is at the newest commit of the repository called of.
func (h *GitHost) AddSubmodule(name, path, of string) {
	h.t.Helper()
	h.Git(name, "read-tree", "main")
	h.Git(name, "update-index", "--add", "--cacheinfo", "160000,"+h.Git(of, "rev-parse", "main")+","+path)
	h.Git(name, "--work-tree="+h.t.TempDir(), "-c", "user.name=owner", "-c", "user.email=owner@example.test", "commit", "--message=Add "+path)
}

func (h *GitHost) folder(name string) string { return filepath.Join(h.root, "team", name+".git") }

// Git runs git in one of the repositories, and returns what it printed.
func (h *GitHost) Git(name string, args ...string) string {
	h.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Env = []string{"GIT_DIR=" + h.folder(name), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	require.NoError(h.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// Requested lists the paths of all requests so far, one a line.
func (h *GitHost) Requested() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.Join(h.paths, "\n")
}

package simgithub

import (
	"cmp"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

// A Repository is private, and its default branch is main.
type Repository struct {
	ID            int64  `json:"id"`
	NodeID        string `json:"node_id"`
	Name          string `json:"name"`
	FullName      string `json:"full_name"`
	Owner         User   `json:"owner"`
	Private       bool   `json:"private"`
	DefaultBranch string `json:"default_branch"`
	HTMLURL       string `json:"html_url"`
	CloneURL      string `json:"clone_url"`

	s     *Server
	roles map[string]string
	// issues has the pull requests too, since they share their numbers.
	issues   []*Issue
	runs     []*Run
	statuses []Status
}

// A User is a person or, if the login ends in [bot], an app.
type User struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

func user(login string) User {
	if strings.HasSuffix(login, "[bot]") {
		return User{login, "Bot"}
	}
	return User{login, "User"}
}

// AddRepository makes a repository such as "team/app", with one commit.
func (s *Server) AddRepository(fullName string, content map[string]string) *Repository {
	s.t.Helper()
	owner, name, _ := strings.Cut(fullName, "/")
	r := &Repository{
		Name: name, FullName: fullName, Owner: User{owner, "Organization"}, Private: true, DefaultBranch: "main",
		HTMLURL: s.URL + "/" + fullName, CloneURL: s.URL + "/" + fullName + ".git", s: s, roles: map[string]string{Owner: "admin"},
	}
	require.NoError(s.t, os.MkdirAll(r.folder(), 0o755))
	r.Git("init", "--bare", "--initial-branch=main")
	r.Git("config", "uploadpack.allowFilter", "true")
	r.Commit("main", "Begin", content)
	s.mu.Lock()
	defer s.mu.Unlock()
	r.ID = s.nextID()
	r.NodeID = nodeID("R", r.ID)
	s.repositories = append(s.repositories, r)
	return r
}

func (s *Server) repository(fullName string) *Repository {
	for _, r := range s.repositories {
		if strings.EqualFold(r.FullName, fullName) {
			return r
		}
	}
	return nil
}

// SetRole makes a user's role read, triage, write, maintain or admin, or takes it away with "".
func (r *Repository) SetRole(login, role string) {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	r.roles[login] = role
}

// permission is the older, coarser form of a role.
func (r *Repository) permission(login string) string {
	role := r.roles[login]
	return cmp.Or(map[string]string{"maintain": "write", "triage": "read"}[role], role, "none")
}

func (r *Repository) mayWrite(login string) bool {
	return r.permission(login) == "write" || r.permission(login) == "admin"
}

// association says nothing of write access: a reader is a collaborator too.
func (r *Repository) association(login string) string {
	if r.roles[login] == "" {
		return "NONE"
	}
	return "COLLABORATOR"
}

// Commit adds or changes files on a branch, which starts at main if it is new. It returns the commit's id.
func (r *Repository) Commit(branch, subject string, content map[string]string) string {
	r.s.t.Helper()
	tree := r.s.t.TempDir()
	for path, text := range content {
		require.NoError(r.s.t, os.MkdirAll(filepath.Dir(filepath.Join(tree, path)), 0o755))
		require.NoError(r.s.t, os.WriteFile(filepath.Join(tree, path), []byte(text), 0o644))
	}
	commit := []string{"commit-tree", "-m", subject}
	if parent := cmp.Or(r.tip(branch), r.tip("main")); parent != "" {
		r.Git("read-tree", parent)
		commit = append(commit, "-p", parent)
	}
	r.Git("--work-tree="+tree, "add", "--ignore-removal", ".")
	id := r.Git(append(commit, r.Git("write-tree"))...)
	r.Git("update-ref", "refs/heads/"+branch, id)
	return id
}

// Git runs git in the repository, and returns what it printed.
func (r *Repository) Git(args ...string) string {
	r.s.t.Helper()
	output, err := r.git(args...)
	require.NoError(r.s.t, err, output)
	return output
}

func (r *Repository) git(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=" + Owner, "-c", "user.email=owner@example.test"}, args...)...)
	cmd.Env = []string{"GIT_DIR=" + r.folder(), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

// resolve returns the commit that a name stands for, or "".
func (r *Repository) resolve(name string) string {
	id, err := r.git("rev-parse", "--verify", "--end-of-options", name+"^{commit}")
	if err != nil {
		return ""
	}
	return id
}

// tip reads the ref's file first, since polling asks often and a process is slow.
func (r *Repository) tip(branch string) string {
	if id, err := os.ReadFile(filepath.Join(r.folder(), "refs", "heads", branch)); err == nil {
		return strings.TrimSpace(string(id))
	}
	return r.resolve("refs/heads/" + branch)
}

func (r *Repository) folder() string { return filepath.Join(r.s.root, r.FullName+".git") }

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	_, token, _ := r.BasicAuth()
	parts := strings.SplitN(r.URL.Path, "/", 4)
	if len(parts) < 4 {
		http.NotFound(w, r)
		return
	}
	s.mu.Lock()
	login, repo := s.users[token], s.repository(parts[1]+"/"+strings.TrimSuffix(parts[2], ".git"))
	mayRead, mayWrite := repo != nil && repo.roles[login] != "", repo != nil && repo.mayWrite(login)
	s.mu.Unlock()
	git, err := exec.LookPath("git")
	switch {
	case err != nil:
		s.t.Error(err)
	case login == "":
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
	case !mayRead:
		http.Error(w, "Repository not found.", http.StatusNotFound)
	case !mayWrite && strings.HasSuffix(r.URL.RequestURI(), "git-receive-pack"):
		http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
	default:
		r.URL.Path = "/" + repo.FullName + ".git/" + parts[3]
		r.TransferEncoding = nil // cgi refuses chunks, though the backend reads to the end
		(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
			"GIT_PROJECT_ROOT=" + s.root, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1", "REMOTE_USER=" + login,
		}}).ServeHTTP(w, r)
	}
}

func (s *Server) handleRepositories() {
	s.handle("GET /{$}", func(call) answer { return ok(object{"current_user_url": s.API + "/user"}) })
	s.handle("GET /user", func(c call) answer { return ok(user(c.user)) })
	s.handle("GET /repos/{owner}/{repo}", func(c call) answer { return ok(c.repo) })
	s.handle("GET /repos/{owner}/{repo}/collaborators/{login}/permission", func(c call) answer {
		login := c.PathValue("login")
		return ok(struct {
			Permission string `json:"permission"`
			Role       string `json:"role_name"`
			User       User   `json:"user"`
		}{c.repo.permission(login), c.repo.roles[login], user(login)})
	})
}

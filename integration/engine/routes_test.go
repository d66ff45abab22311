//go:build integration

package engine_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// greeter holds, by method, the results of an MCP server with one tool.
const greeter = `{
	"initialize": {"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}},
	"tools/list": {"tools":[{"name":"greet","inputSchema":{"type":"object"}}]},
	"tools/call": {"content":[{"type":"text","text":"greetings"}]}}`

func TestAProfilesServersAreThereFromTheFirstRequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	var answers map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(greeter), &answers))
	f.serve(func(w http.ResponseWriter, request *http.Request) {
		assert.Equal(t, "Bearer "+secret, request.Header.Get("Authorization"))
		var message struct {
			ID     json.RawMessage
			Method string
		}
		switch {
		case json.NewDecoder(request.Body).Decode(&message) != nil:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case message.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		case answers[message.Method] == nil:
			w.WriteHeader(http.StatusBadRequest)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, message.ID, answers[message.Method])
		}
	})
	f.options.Routes = func(string, []string, []string) []gateway.Route {
		return []gateway.Route{{Name: "far", Upstream: "http://example.com/mcp", Secret: func() string { return secret }}}
	}
	f.plan.Tools = []orchestrator.ToolSpec{lookUp}
	f.plan.Profile.MCP = []profiles.MCPServer{
		{Name: "near", Command: []string{"jq", "-c", "--unbuffered", `select(.id != null) | {jsonrpc, id, result: (` + greeter + `[.method] // {})}`}},
		{Name: "far", Route: "far"}, {Name: "withheld", Route: "other"}, {Name: "broken", Command: []string{"false"}},
	}
	h := &host{}
	outcome := f.run(h, promptOf(simmodel.Call("mcp__near__greet", input{"who": "me"}), simmodel.Call("mcp__far__greet", input{}), simmodel.EchoResults()))
	assert.Equal(t, "greetings\ngreetings", outcome.Text)
	assert.Subset(t, f.model.Requests()[0].Tools(), []string{"mcp__near__greet", "mcp__far__greet", "mcp__disclaw__look_up"})
	require.Equal(t, []string{"mcp__near__greet", "mcp__far__greet"}, h.asked)
	assert.Equal(t, `mcp__near__greet: {"who":"me"}`, h.actions[0].Summary)
	require.Len(t, outcome.Notes, 1)
	assert.Contains(t, outcome.Notes[0], "broken did not connect")
}

// serveGit serves the private repository team/app.git, and gives the agent a route with token.
func (f *fixture) serveGit(token string) {
	root := f.TempDir()
	setUp := exec.CommandContext(f.Context(), "sh", "-ec", `git init -qb main work; cd work; echo "Indent with badgers." > CLAUDE.md; git add .
		git -c user.name=owner -c user.email=owner@example.test commit -qm Begin; git clone -q --bare . ../team/app.git`)
	setUp.Dir, setUp.Env = root, []string{"PATH=/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}
	output, err := setUp.CombinedOutput()
	require.NoError(f, err, "%s", output)
	git, err := exec.LookPath("git")
	require.NoError(f, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=owner"}}
	f.serve(func(w http.ResponseWriter, request *http.Request) {
		switch _, password, _ := request.BasicAuth(); {
		case strings.Contains(request.URL.Path, "down"):
			panic(http.ErrAbortHandler)
		case password != secret:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			request.TransferEncoding = nil // cgi refuses chunks, though the backend reads to the end
			backend.ServeHTTP(w, request)
		}
	})
	route := gateway.Route{Name: "git", Upstream: "http://example.com", Git: true, Repositories: []string{"team/app", "gone/*"}}
	if token != "" {
		route.Secret = func() string { return token }
	}
	f.options.Routes = func(string, []string, []string) []gateway.Route { return []gateway.Route{route} }
}

func TestARepositoryIsClonedReadAndPushedTo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.serveGit(secret)
	const address = "http://example.com/team/app.git"
	files, err := f.plan.Profile.Files(profiles.Identity{Name: agent, Folder: "app"})
	require.NoError(t, err)
	for _, file := range files {
		f.write(file.Path, string(file.Data))
	}
	for _, again := range []bool{false, true} {
		cloned, err := f.engine().Clone(t.Context(), f.plan, address)
		require.NoError(t, err)
		require.Equal(t, orchestrator.Cloned{Kept: again}, cloned)
		if !again {
			f.write("app/mine.txt", "kept")
		}
	}
	assert.FileExists(t, f.path("app/mine.txt"))

	h := &host{}
	results := f.results(h,
		bash(`cd app && git add . && git commit -qm Mine && git push -q && git log -1 --format=%an origin/main && git config remote.origin.url`),
		bash(`git config user.name owner && git commit -q --allow-empty -m Theirs && git log -1 --format=%an`),
		bash(`for u in http://example.com/team/app{,-docs,.js} git@example.com:team/app.git; do git ls-remote --get-url $u; done`))
	assert.Equal(t, []string{"scout\n" + address, "owner", strings.Join([]string{
		"http://127.0.0.1:17878/routes/git/team/app", "http://127.0.0.1:17878/routes/git/team/app-docs",
		"http://127.0.0.1:17878/routes/git/team/app.js", "http://127.0.0.1:17878/routes/git/team/app.git",
	}, "\n")}, results)
	assert.True(t, f.model.Requests()[0].Contains("Indent with badgers."))
	require.Len(t, h.actions, 4)
	assert.Equal(t, orchestrator.Push, h.actions[1].Kind)
	assert.Regexp(t, `^Push to http://example.com/team/app: main \w{8}\.\.\w{8}$`, h.actions[1].Summary)
	assert.Equal(t, "/workspace/app", h.actions[2].Dir)
}

func TestAFailedCloneNamesItsCause(t *testing.T) {
	t.Parallel()
	for cause, c := range map[string]struct{ token, repository string }{
		"was not found":        {secret, "Gone/app.git"},
		"rejected the token":   {"stale", "team/app.git"},
		"has no token":         {"", "team/app.git"},
		"could not be reached": {secret, "gone/down.git"},
		"No route":             {secret, "other/app.git"},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			f.serveGit(c.token)
			address := "http://example.com/" + c.repository
			_, err := f.engine().Clone(t.Context(), f.plan, address)
			assert.Contains(t, render.Words(orchestrator.Explain(err)), cause, "%v", err)
			assert.NoDirExists(t, f.path(profiles.RepositoryFolder(address)))
		})
	}
}

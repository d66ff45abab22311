//go:build slow

// Package slow_test tries the ways in which DisClaw reaches its users.
package slow_test

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, env
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s:\n%s", strings.Join(command, " "), output)
	return string(output)
}

// copyCheckout copies what a clone would have, as it is now, and so no .env of the developer's.
func copyCheckout(t *testing.T, to string) {
	t.Helper()
	files := run(t, harness.Checkout(), nil, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(strings.TrimSuffix(files, "\x00"), "\x00") {
		data, err := os.ReadFile(filepath.Join(harness.Checkout(), name))
		if os.IsNotExist(err) {
			continue // deleted, but not yet committed
		}
		require.NoError(t, err)
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(to, name), data, 0o644))
	}
}

// composeIn returns a function that runs docker compose on a copy of the checkout in dir.
func composeIn(t *testing.T, dir string) func(args ...string) string {
	copyCheckout(t, dir)
	env := harness.CleanEnv(t.TempDir(), "COMPOSE_PROJECT_NAME=disclaw-test-"+strings.ToLower(rand.Text()[:8]))
	compose := func(args ...string) string {
		return run(t, dir, env, append([]string{"docker", "compose"}, args...)...)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(compose("logs"))
		}
		compose("down", "--volumes", "--rmi", "local")
	})
	return compose
}

func TestComposeUpDoesTheWholeFlow(t *testing.T) {
	f := harness.NewFixture(t, harness.Options{Settings: "warm_containers: 4"})
	f.SetVariables("DISCLAW_WORKSPACES=" + f.Workspaces)
	// The one change to what ships: the stand-ins listen on loopback only.
	f.WriteFile(filepath.Join(f.Dir, "docker-compose.override.yml"),
		"services:\n  disclaw:\n    network_mode: host\n    ports: !reset []\n    environment: {DISCLAW_LISTEN: '127.0.0.1:0'}\n")
	compose := composeIn(t, f.Dir)

	compose("up", "--build", "--detach")
	agent := f.RequireQuickStart(func() {
		compose("down")
		compose("up", "--detach")
	})
	require.Equal(t, "Friday", f.ReadFile(agent, "notes.md"))
	require.Equal(t, "Healthy.\n", compose("exec", "disclaw", "disclaw", "health"))
	compose("stop")
	require.Empty(t, f.Containers(agent))
}

// Here the service has its own network, as it ships, and so Discord is out of its reach.
func TestComposePublishesOnLoopbackAndRunsTheCommandLine(t *testing.T) {
	f := harness.NewFixture(t, harness.Options{})
	address := harness.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	f.SetVariables("DISCLAW_WORKSPACES="+f.Workspaces, "DISCLAW_PORT="+port)
	compose := composeIn(t, f.Dir)

	compose("run", "--rm", "disclaw", "agent", "new", "early", "--profile", "sandboxed")
	compose("up", "--detach")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		response, err := http.Get("http://" + address + "/healthz")
		require.NoError(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		assert.Contains(t, string(body), `"database":true,"discord":false,"docker":true`)
	}, time.Minute, 100*time.Millisecond)
	require.Equal(t, address+"\n", compose("port", "disclaw", port))
	require.Contains(t, compose("exec", "disclaw", "disclaw", "dashboard"), "http://"+address+"/#login=")
	requirePreviewsAt(t, address)

	project := t.TempDir()
	f.WriteFile(filepath.Join(project, "notes.md"), "Friday")
	compose("run", "--rm", "--volume", project+":/project:ro", "disclaw", "agent", "new", "late", "--profile", "sandboxed", "--from", "/project")
	require.Equal(t, "Friday", f.ReadFile("late", "project/notes.md"))
	require.Regexp(t, `(?s)early.*late`, compose("exec", "disclaw", "disclaw", "agent", "list"))
	require.Contains(t, compose("exec", "disclaw", "sh", "-c", "! disclaw backup /tmp/backup.tar.gz"), "/tmp is inside the container")
	compose("exec", "disclaw", "disclaw", "backup", "backup.tar.gz")
	require.FileExists(t, filepath.Join(f.Dir, "backup.tar.gz"))
	scripted := compose("--progress", "quiet", "run", "--rm", "-T", "--pull", "never", "disclaw", "agent", "list", "--json")
	require.True(t, json.Valid([]byte(scripted)), "a script gets no build log:\n%s", scripted)

	f.WriteFile(filepath.Join(f.Dir, "disclaw.yaml"), "listen: off\n")
	compose("restart")
	requirePreviewsAt(t, address)
}

// requirePreviewsAt asks for a preview with no link.
func requirePreviewsAt(t *testing.T, address string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, "http://"+address, nil)
	require.NoError(t, err)
	request.Host = strings.Replace(address, "127.0.0.1", "some.localhost", 1)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		assert.Contains(t, string(body), "This needs a link of your own")
	}, time.Minute, 100*time.Millisecond)
}

func TestComposeRunsTheDemoWithNoSettings(t *testing.T) {
	harness.RequireDemoOutput(t, composeIn(t, t.TempDir())("run", "--rm", "disclaw", "demo"))
}

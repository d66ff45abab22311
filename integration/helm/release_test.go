//go:build kubernetes

// Package helm_test installs the chart on the cluster of scripts/cluster.sh, with the commands of docs/kubernetes.md.
package helm_test

import (
	"bytes"
	"crypto/rand"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/cluster"
	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

const (
	pod = "disclaw-0"
	// ownProfile is an operator's, with an image of its own.
	ownProfile = "scribe"
)

func chart() string { return filepath.Join(harness.Checkout(), "deploy/helm/disclaw") }

// A release is the chart in a namespace of its own. The Fixture's Dir is the operator's checkout.
type release struct {
	*harness.Fixture

	namespace string
}

// prepare does all that comes before helm: the images, the namespace, its volumes and the Secret.
func prepare(f *harness.Fixture, namespacePrefix, podSecurity string) *release {
	f.T.Helper()
	r := &release{f, namespacePrefix + strings.ToLower(rand.Text()[:8])}
	r.push()
	cluster.Volume(f.T, r.namespace, "disclaw-data")
	r.Workspaces = cluster.Volume(f.T, r.namespace, "disclaw-workspaces")
	r.kubectl("create", "namespace", r.namespace)
	r.kubectl("label", "namespace", r.namespace, "pod-security.kubernetes.io/enforce="+podSecurity)

	for _, line := range slices.Clone(f.Variables) {
		if name, value, _ := strings.Cut(line, "="); strings.HasSuffix(name, "_URL") {
			address, err := url.Parse(value)
			require.NoError(f.T, err)
			address.Host = cluster.Expose(f.T, address.Host)
			f.SetVariables(name + "=" + address.String())
		}
	}
	r.kubectl("create", "secret", "generic", "disclaw", "--from-file=.env")
	f.T.Cleanup(func() {
		if f.T.Failed() {
			for _, args := range []string{"get pods -o wide", "get events", "logs --tail=150 " + pod} {
				output, _ := exec.Command("kubectl", strings.Fields("-n "+r.namespace+" "+args)...).CombinedOutput()
				f.T.Logf("kubectl %s:\n%s", args, output)
			}
		}
	})
	return r
}

// push stands the test's binary in for the Dockerfile's first stages, which take minutes and have their own test.
func (r *release) push() {
	r.T.Helper()
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(r.T, err)
		return string(text)
	}
	shipped := read(filepath.Join(harness.Checkout(), "Dockerfile"))
	lastStage := strings.NewReplacer("--from=build /out/", "", "--from=source /", "").Replace(shipped[strings.LastIndex(shipped, "\nFROM "):])
	for name, text := range map[string]string{
		"Dockerfile": lastStage, ".dockerignore": "*\n!disclaw\n!version\n", "version": "test",
		"deploy/helm/disclaw/Chart.yaml":             read(filepath.Join(chart(), "Chart.yaml")),
		"profiles.d/" + ownProfile + "/profile.yaml": "extends: sandboxed\nimage:\n  steps: [touch /etc/scribe]\n",
	} {
		r.WriteFile(filepath.Join(r.Dir, name), text)
	}
	r.run("cp", harness.Binary(r.T), "disclaw")

	push := exec.Command(harness.Binary(r.T), "push", os.Getenv("DISCLAW_TEST_REGISTRY"), "--profile", ownProfile)
	push.Env = harness.CleanEnv(r.Dir)
	r.WriteFile(filepath.Join(r.Dir, "images.yaml"), r.output(push))
}

func (r *release) output(cmd *exec.Cmd) string {
	r.T.Helper()
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = r.Dir, &stderr
	text, err := cmd.Output()
	require.NoError(r.T, err, "%s\n%s%s", cmd, text, &stderr)
	return string(text)
}

func (r *release) run(program string, args ...string) string {
	r.T.Helper()
	return strings.TrimSpace(r.output(exec.CommandContext(r.Context(), program, args...)))
}

func (r *release) kubectl(args ...string) string {
	r.T.Helper()
	return r.run("kubectl", append([]string{"--namespace", r.namespace}, args...)...)
}

func (r *release) disclaw(args ...string) string {
	r.T.Helper()
	return r.kubectl(append([]string{"exec", pod, "--", "disclaw"}, args...)...)
}

// install also upgrades. It puts the orchestrator on node1, and returns the notes once it is ready.
func (r *release) install(values ...string) string {
	r.T.Helper()
	return r.run("helm", "upgrade", "--install", "disclaw", chart(), "--namespace", r.namespace, "--wait", "--timeout=4m",
		"--values=images.yaml", "--set-file=settings=disclaw.yaml",
		"--set="+strings.Join(append(values, `nodeSelector.kubernetes\.io/hostname=node1`), ","))
}

func (r *release) posts(channel, text string) []simdiscord.Message {
	return slices.DeleteFunc(r.Discord.BotMessages(channel), func(post simdiscord.Message) bool { return !strings.Contains(post.Content, text) })
}

func (r *release) awaitPost(channel, text string) simdiscord.Message {
	r.T.Helper()
	r.Await(text, func() bool { return len(r.posts(channel, text)) > 0 })
	return r.posts(channel, text)[0]
}

func newFixture(t *testing.T, opts harness.Options) *harness.Fixture {
	opts.NoRateLimits = true
	opts.Settings += "\nuser_messages_per_minute: 0\nclaude_timeout_seconds: 600\n"
	return harness.NewFixture(t, opts)
}

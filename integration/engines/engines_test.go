//go:build engines

// Package engines_test runs on the engines of scripts/test-engines.sh, which says what each one runs.
package engines_test

import (
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http/httpproxy"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/docker"
)

var minimal = images.Recipe{Base: "minimal"}

func open(t *testing.T, opts docker.Options) *docker.Runtime {
	t.Helper()
	opts.Install, opts.Root = "test-"+rand.Text(), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(opts.Root, "alpha"), 0o750))
	boxes, err := docker.New(opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, boxes.Close()) })
	return boxes
}

func run(t *testing.T, runtime, script string) (string, error) {
	t.Helper()
	boxes := open(t, docker.Options{OCIRuntime: runtime})
	image, err := boxes.Image(t.Context(), minimal, nil)
	if err != nil {
		return "", err
	}
	c, err := boxes.Start(t.Context(), sandbox.Spec{
		Agent: "alpha", Image: image, Seccomp: "strict", Command: []string{"/bin/bash", "-c", script}, Env: []string{"PATH=/usr/bin"},
		Limits: sandbox.Limits{MemoryMB: 256, CPUs: 1, Processes: 64, TmpMB: 1},
	})
	if err != nil {
		return "", err
	}
	defer c.Close()
	output, err := io.ReadAll(c.Stdout())
	return strings.TrimSpace(string(output)), err
}

func TestABuildReportsItsStepsAndHasTheProxy(t *testing.T) {
	password := rand.Text()
	boxes := open(t, docker.Options{Proxy: httpproxy.Config{HTTPSProxy: "http://me:" + password + "@proxy.invalid:3128"}})
	// The bases hold every download, so nothing connects to the proxy.
	recipe := images.Recipe{Base: "minimal", Steps: []string{`test -n "$https_proxy" -a ` + rand.Text()}}
	var steps []string
	tag, err := boxes.Image(t.Context(), recipe, func(step string) { steps = append(steps, step) })
	require.NoError(t, err)
	assert.True(t, slices.IsSorted(steps), "%q", steps)
	assert.Subset(t, steps, []string{"Step 6 of 8: running the profile's step 1", "Step 8 of 8: finishing the minimal image"})
	assert.NotContains(t, harness.Docker(t, "history", "--no-trunc", tag)+harness.Docker(t, "image", "inspect", tag), password)

	retired, err := boxes.RetireImages(t.Context(), time.Now().Add(time.Minute), func(other string) bool { return other != tag })
	require.NoError(t, err)
	assert.Equal(t, []string{tag}, retired)
}

// buildAndRemove leaves another program's layers in BuildKit's cache.
func buildAndRemove(t *testing.T, dockerfile string) {
	t.Helper()
	engine, err := client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())
	require.NoError(t, err)
	defer engine.Close()
	response, err := engine.ImageBuild(t.Context(), strings.NewReader(dockerfile), build.ImageBuildOptions{Version: build.BuilderBuildKit, Tags: []string{"other"}})
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(t, err)
	harness.Docker(t, "image", "rm", "other")
}

func TestBuildKitKeepsNoLayerOfARetiredImage(t *testing.T) {
	cache := func() string {
		return harness.Docker(t, "system", "df", "--verbose", "--format", "{{json .BuildCache}}")
	}
	boxes, ours, others := open(t, docker.Options{}), rand.Text(), rand.Text()
	buildAndRemove(t, "FROM debian:trixie-slim\nRUN touch /"+others)
	tag, err := boxes.Image(t.Context(), images.Recipe{Base: "minimal", Steps: []string{"touch /" + ours}}, nil)
	require.NoError(t, err)
	require.Contains(t, cache(), ours)

	_, err = boxes.RetireImages(t.Context(), time.Now().Add(time.Minute), func(other string) bool { return other != tag })
	require.NoError(t, err)
	assert.NotContains(t, cache(), ours)
	assert.Contains(t, cache(), others)
}

func TestAFailedBuildGivesAptsErrorAndLeavesNoContainer(t *testing.T) {
	_, err := open(t, docker.Options{}).Image(t.Context(), images.Recipe{Base: "minimal", Added: []string{"no-such-package"}}, nil)
	require.ErrorIs(t, err, docker.ErrImageBuild)
	require.ErrorContains(t, err, "installing the agent's packages")
	assert.Equal(t, "Unable to locate package no-such-package", images.AptErrors(err.Error()))
	assert.Empty(t, harness.Docker(t, "ps", "--all", "--quiet"))
}

// With no arguments clone3 starts nothing: it fails with EINVAL (22), or with the list's ENOSYS (38).
func TestOnlyGVisorHasClone3(t *testing.T) {
	want := "38"
	if harness.OCIRuntime() != "" {
		want = "22"
	}
	output, err := run(t, harness.OCIRuntime(), `perl -e 'syscall(435, 0, 0); print $! + 0'`)
	require.NoError(t, err)
	assert.Equal(t, want, output)
}

func TestABoxWritesOnlyToItsWorkspaceAndTmp(t *testing.T) {
	output, err := run(t, harness.OCIRuntime(), `for folder in / /dev /dev/shm /run /run/lock /run/secrets /var/tmp /tmp /workspace; do
		touch $folder/file && echo $folder; done`)
	require.NoError(t, err)
	assert.Equal(t, "/tmp\n/workspace", output)
}

func TestABoxOutlivesItsProcessLimit(t *testing.T) {
	output, err := run(t, harness.OCIRuntime(), `perl -e 'while ($n < 200 && defined($pid = fork)) { $pid or close(STDOUT), sleep(60), exit; $n++ } print $n'`)
	require.NoError(t, err)
	started, err := strconv.Atoi(output)
	require.NoError(t, err)
	assert.InDelta(t, 44, started, 20, "the guest's threads count towards the 64")
}

func TestARuntimeThatIsSetUpWrongIsRefused(t *testing.T) {
	for runtime, want := range map[string]string{
		"runsc-no-seccomp": "--oci-seccomp",
		"runsc-no-limits":  "has --ignore-cgroups",
		"runsc-is-runc":    "named after gVisor",
		"absent":           "the engine has ",
	} {
		_, err := run(t, runtime, "true")
		assert.ErrorContains(t, err, want, runtime)
	}
	assert.Empty(t, harness.Docker(t, "ps", "--all", "--quiet"))
}

// The engine cannot download what the shipped Dockerfile needs, so this one takes a finished binary.
func TestComposeRunsTheDemo(t *testing.T) {
	dir := t.TempDir()
	for name, from := range map[string]string{"disclaw": harness.Binary(t), "docker-compose.yml": filepath.Join(harness.Checkout(), "docker-compose.yml")} {
		data, err := os.ReadFile(from)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o755))
	}
	const dockerfile = "FROM debian:trixie-slim\nCOPY disclaw /usr/local/bin/\nENTRYPOINT [\"disclaw\"]\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte(dockerfile), 0o644))
	env := harness.CleanEnv(t.TempDir(), "COMPOSE_PROJECT_NAME=disclaw-test", "DOCKER_BUILDKIT="+os.Getenv("DOCKER_BUILDKIT"),
		"DISCLAW_WORKSPACES=workspaces", "DISCLAW_DOCKER_SOCKET="+strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://"))
	compose := func(args ...string) string {
		cmd := exec.Command("docker", append([]string{"compose"}, args...)...)
		cmd.Dir, cmd.Env = dir, env
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	defer compose("down", "--volumes", "--rmi", "local")
	harness.RequireDemoOutput(t, compose("run", "--rm", "disclaw", "demo"))
}

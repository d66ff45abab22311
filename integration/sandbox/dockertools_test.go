//go:build integration

package sandbox_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/dockertools"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/docker"
	"github.com/disclaw/disclaw/store"
)

// neighbour starts a container as an operator would, with a secret wherever one may be.
func (f *fixture) neighbour(tty bool, mountPoint string) (name, id string) {
	name = "neighbour-" + rand.Text()
	created, err := f.docker.ContainerCreate(f.t.Context(), &container.Config{
		Image: f.image, Tty: tty, StopTimeout: new(0), NetworkDisabled: true,
		Entrypoint: []string{"sh", "-c", "exec >&2; seq -f %0100g 500; echo last; sleep 600 # s3cr3t"},
		Env:        []string{"PASSWORD=s3cr3t"}, Labels: map[string]string{"password": "s3cr3t"},
	}, &container.HostConfig{NetworkMode: "none", Binds: []string{f.root + ":" + mountPoint + ":ro"}}, nil, nil, name)
	require.NoError(f.t, err)
	f.t.Cleanup(func() {
		require.NoError(f.t, f.docker.ContainerRemove(context.Background(), created.ID, container.RemoveOptions{Force: true}))
	})
	require.NoError(f.t, f.docker.ContainerStart(f.t.Context(), created.ID, container.StartOptions{}))
	return name, created.ID
}

func TestDockerTools(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	plain, _ := f.neighbour(false, "/data")
	terminal, _ := f.neighbour(true, "/data")
	unlisted, unlistedID := f.neighbour(false, f.root)
	f.start(f.spec("cat"))
	agent := strings.TrimPrefix(f.containers()[0].Names[0], "/")

	var asked []string
	var answer error = orchestrator.Problem("Denied.")
	listed, whileAsked := []string{plain, terminal, agent, unlistedID[:12]}, func() {}
	tools := map[string]orchestrator.Tool{}
	for _, tool := range dockertools.Tools(dockertools.Options{
		Sandbox: f.Runtime, Containers: func() []string { return listed },
		Confirm: func(_ context.Context, _ *orchestrator.Run, key, _ string) error {
			asked = append(asked, key)
			whileAsked()
			return answer
		},
	}) {
		tools[tool.Name] = tool
		assert.True(t, tool.Offered(store.Agent{}, &profiles.Profile{Docker: true}))
		assert.False(t, tool.Offered(store.Agent{}, &profiles.Profile{}))
	}
	call := func(tool, name string, lines int) string {
		result, err := tools[tool].Call(t.Context(), nil, fmt.Appendf(nil, `{"container": %q, "lines": %d}`, name, lines))
		if err != nil {
			return orchestrator.Explain(err).Error()
		}
		return result
	}

	assert.Equal(t, fmt.Sprintf("%s: running (%s)\n%s: running (%[2]s)\n%[4]s: out of reach, as part of DisClaw\n%s: not found",
		plain, f.image, terminal, agent, unlistedID[:12]), call("docker_list", "", 0))
	for _, name := range []string{plain, terminal} {
		require.Eventually(t, func() bool { return strings.HasSuffix(call("docker_logs", name, 1), " last") }, maxWait, maxWait/1000)
		assert.Regexp(t, `^\d{4}-\S+ 0+500\r?\n\d{4}-\S+ last$`, call("docker_logs", name, 2))
		assert.InDelta(t, 32<<10-2, len(call("docker_logs", name, 1000)), 2)
	}
	assert.Equal(t, "Ask for 1 to 1000 lines.", call("docker_logs", plain, -1))

	before := call("docker_inspect", plain, 0)
	assert.Contains(t, before, `"mounts":["/data"]`)
	assert.NotContains(t, before, "s3cr3t")
	assert.NotContains(t, before, f.root)
	for _, tool := range []string{"docker_logs", "docker_inspect", "docker_restart"} {
		assert.Contains(t, call(tool, unlisted, 0), "one of these exact names")
		assert.Contains(t, call(tool, unlistedID[:12], 0), docker.ErrNoNeighbour.Error())
		assert.Contains(t, call(tool, agent, 0), docker.ErrOwnContainer.Error())
	}
	assert.Equal(t, "Denied.", call("docker_restart", plain, 0))
	assert.Equal(t, before, call("docker_inspect", plain, 0))
	assert.Equal(t, []string{"docker-restart:" + plain}, asked)
	answer = nil
	assert.Equal(t, "Restarted "+plain+".", call("docker_restart", plain, 0))
	assert.NotEqual(t, before, call("docker_inspect", plain, 0), "its start time has moved")

	before = call("docker_inspect", terminal, 0)
	whileAsked = func() { listed = []string{plain} }
	assert.Contains(t, call("docker_restart", terminal, 0), "exact names: "+plain+".")
	listed = []string{terminal}
	assert.Equal(t, before, call("docker_inspect", terminal, 0), "it was taken off the list before the answer")
	listed = nil
	for name, tool := range tools {
		assert.Contains(t, call(name, terminal, 0), "has removed all containers")
		assert.False(t, tool.Offered(store.Agent{}, &profiles.Profile{Docker: true}))
	}

	inside, err := docker.New(docker.Options{Install: "inside-" + f.install, Root: f.root, Self: unlisted})
	require.NoError(t, err)
	defer inside.Close()
	require.ErrorIs(t, inside.RestartNeighbour(t.Context(), unlisted), docker.ErrOwnContainer)
}

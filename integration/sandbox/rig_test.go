//go:build integration

package sandbox_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/client"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/sandbox"
)

const patience = time.Minute

var engineHost = cmp.Or(os.Getenv("DOCKER_HOST"), client.DefaultDockerHost)

// rig is an installation of its own, with one agent called alpha.
type rig struct {
	*sandbox.Sandbox
	t       testing.TB
	install string
	root    string
	image   string
	docker  *client.Client
}

func newRig(t testing.TB) *rig {
	return newRigAt(t, t.TempDir(), "test-"+rand.Text())
}

func newRigAt(t testing.TB, root, install string) *rig {
	r := &rig{t: t, install: install, root: root}
	require.NoError(t, os.MkdirAll(filepath.Join(root, "alpha"), 0o750))
	var err error
	r.docker, err = client.NewClientWithOpts(client.FromEnv, client.WithHost(engineHost), client.WithAPIVersionNegotiation())
	require.NoError(t, err)
	r.Sandbox, err = sandbox.New(sandbox.Options{Install: install, Root: root})
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, r.Close())
		require.NoError(t, r.docker.Close())
	})
	r.image, err = r.Image(t.Context(), images.Recipe{Base: "minimal"}, func(step string) { t.Log(step) })
	require.NoError(t, err)
	return r
}

func (r *rig) spec(script string) sandbox.Spec {
	return sandbox.Spec{
		Agent: "alpha", Image: r.image, Seccomp: "strict",
		Command: []string{"bash", "-c", script},
		Env:     []string{"PATH=/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin"},
		Limits:  sandbox.Limits{MemoryMB: 64, CPUs: 1, Processes: 64, TmpMB: 4},
	}
}

func (r *rig) start(spec sandbox.Spec) *sandbox.Container {
	c, err := r.Start(r.t.Context(), spec)
	require.NoError(r.t, err)
	return c
}

func (r *rig) run(spec sandbox.Spec) (string, sandbox.Exit) {
	return r.finish(r.start(spec))
}

func (r *rig) finish(c *sandbox.Container) (string, sandbox.Exit) {
	require.NoError(r.t, c.Stdin().Close())
	output, err := io.ReadAll(c.Stdout())
	require.NoError(r.t, err)
	exit := c.Wait()
	require.NoError(r.t, c.Close())
	return strings.TrimSpace(string(output)), exit
}

func (r *rig) containers() []container.Summary {
	found, err := r.docker.ContainerList(context.Background(), container.ListOptions{
		All: true, Filters: filters.NewArgs(filters.Arg("label", "disclaw.install="+r.install)),
	})
	require.NoError(r.t, err)
	return found
}

func (r *rig) files(folder string) []string {
	entries, err := os.ReadDir(filepath.Join(r.root, folder))
	require.NoError(r.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func BenchmarkStart(b *testing.B) {
	r := newRig(b)
	for name, shell := range map[string]bool{"plain": false, "shell": true} {
		b.Run(name, func(b *testing.B) {
			spec := r.spec("cat")
			spec.Shell = shell
			for b.Loop() {
				c := r.start(spec)
				b.StopTimer()
				require.NoError(b, c.Close())
				b.StartTimer()
			}
		})
	}
}

//go:build integration

// Package profiles_test checks what profiles promise, from inside real containers.
package profiles_test

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/docker"
	"github.com/disclaw/disclaw/store"
)

// A fixture is an installation with one agent.
type fixture struct {
	*testing.T

	boxes   *docker.Runtime
	folder  string
	profile *profiles.Profile
}

const agent = "scout"

// newFixture makes an agent whose profile has this profile.yaml.
func newFixture(t *testing.T, definition string) *fixture {
	t.Helper()
	root, dir := t.TempDir(), t.TempDir()
	write(t, filepath.Join(dir, "ours", "profile.yaml"), definition)
	set, err := profiles.Load(dir)
	require.NoError(t, err)
	f := &fixture{T: t, folder: filepath.Join(root, agent)}
	f.profile, _ = set.Get("ours")

	if os.Getuid() == 0 {
		require.NoError(t, os.Chown(root, 1000, 1000))
	}
	f.boxes, err = docker.New(docker.Options{Install: "test-" + strings.ToLower(rand.Text()), Root: root})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.boxes.Close()) })
	workspaces, err := workspace.Open(root)
	require.NoError(t, err)
	require.NoError(t, workspaces.Create(store.Agent{Name: agent, Repository: "https://example.test/owner/shop.git"}, f.profile))
	return f
}

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

// shell runs a script in the profile's image under a seccomp list, and returns the words it printed.
func (f *fixture) shell(seccomp, script string) []string {
	f.Helper()
	image, err := f.boxes.Image(f.Context(), f.profile.Image.Recipe(), func(step string) { f.Log(step) })
	require.NoError(f, err)
	container, err := f.boxes.Start(f.Context(), sandbox.Spec{
		Agent: agent, Image: image, Seccomp: seccomp, Shell: true,
		Command: []string{"bash", "-ec", script + "\necho finished"},
		Env:     []string{"PATH=/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin", "HOME=/workspace"},
		Limits:  sandbox.Limits{MemoryMB: 1024, CPUs: 1, Processes: 256, TmpMB: 256},
	})
	require.NoError(f, err)
	defer func() { assert.NoError(f, container.Close()) }()
	require.NoError(f, container.Stdin().Close())
	output, err := io.ReadAll(container.Stdout())
	require.NoError(f, err)
	printed, finished := strings.CutSuffix(string(output), "finished\n")
	require.True(f, finished, "%s%s", output, container.Wait().Stderr)
	return strings.Fields(printed)
}

//go:build slow

package slow_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := append([]string{"git", "-c", "user.name=Test", "-c", "user.email=test@example.test"}, args...)
	return strings.TrimSpace(run(t, dir, harness.CleanEnv(t.TempDir()), command...))
}

// commit makes dir a repository if need be, and returns the version of a new commit in it.
func commit(t *testing.T, dir string) string {
	git(t, dir, "init")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "--allow-empty", "--message", "Test")
	return git(t, dir, "rev-parse", "HEAD")[:12]
}

// build returns the id of an image.
func build(t *testing.T, dir string, args ...string) string {
	id := filepath.Join(t.TempDir(), "id")
	harness.Docker(t, append([]string{"build", "--iidfile", id, dir}, args...)...)
	text, err := os.ReadFile(id)
	require.NoError(t, err)
	return string(text)
}

func TestTheBuildFindsTheCommitAndSeesNothingElseOfGit(t *testing.T) {
	dir := t.TempDir()
	copyCheckout(t, dir)
	inImage := func(image string, command ...string) string {
		t.Cleanup(func() { _ = exec.Command("docker", "rmi", "--no-prune", image).Run() })
		return strings.TrimSpace(run(t, dir, nil, append([]string{"docker", "run", "--rm", "--network", "none", image}, command...)...))
	}
	version := func(dir string) string { return inImage(build(t, dir, "--target", "source"), "cat", "/version") }
	require.Empty(t, version(dir), "an archive")

	want := commit(t, dir)
	git(t, dir, "checkout", "-b", "fix/a.b")
	git(t, dir, "pack-refs", "--all")
	require.Equal(t, want, version(dir), "a packed branch")
	want = commit(t, dir)
	require.Equal(t, want, version(dir), "a branch that has moved on since")
	git(t, dir, "checkout", "--detach")
	require.Equal(t, want, version(dir), "no branch")

	lister := filepath.Join(dir, "Dockerfile.list")
	require.NoError(t, os.WriteFile(lister, []byte("FROM debian:trixie-slim\nCOPY . /src\n"), 0o644))
	require.ElementsMatch(t, []string{"/src/.git/HEAD", "/src/.git/packed-refs", "/src/.git/refs/heads/fix/a.b"},
		strings.Fields(inImage(build(t, dir, "--file", lister), "find", "/src/.git", "-type", "f")))

	worktree := filepath.Join(t.TempDir(), "worktree")
	git(t, dir, "worktree", "add", worktree)
	require.Empty(t, version(worktree), "a worktree")
}

func TestComposeNamesTheCommitAndCompilesNothingForANewOne(t *testing.T) {
	dir := t.TempDir()
	compose := composeIn(t, dir)
	require.Contains(t, compose("run", "--rm", "disclaw", "version"), "disclaw dev (")
	compiled := build(t, dir, "--target", "build")

	want := commit(t, dir)
	require.Contains(t, compose("run", "--rm", "disclaw", "version"), "disclaw "+want+" (")
	require.Equal(t, compiled, build(t, dir, "--target", "build"))
}

//go:build integration

package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/sandbox"
)

func (f *fixture) startSpare() *sandbox.Container {
	spec := f.spec("")
	spec.Spare, spec.Command = true, nil
	return f.start(spec)
}

func TestASpareLaunchesOneCommandThatFits(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c := f.startSpare()
	require.Empty(t, f.files("alpha"))
	require.NoError(t, f.Sweep(t.Context()))

	for name, change := range map[string]func(*sandbox.Spec){
		"agent":   func(s *sandbox.Spec) { s.Agent = "beta" },
		"image":   func(s *sandbox.Spec) { s.Image = "other" },
		"seccomp": func(s *sandbox.Spec) { s.Seccomp = "standard" },
		"shell":   func(s *sandbox.Spec) { s.Shell = true },
		"limits":  func(s *sandbox.Spec) { s.Limits.Processes++ },
	} {
		spec := f.spec("true")
		change(&spec)
		require.ErrorContains(t, c.Launch(t.Context(), spec), "not a spare that fits", name)
	}

	// As root, this also gives the workspace an owner that the launch has to change.
	require.NoError(t, os.Chown(filepath.Join(f.root, "alpha"), os.Getuid(), os.Getgid()))
	require.NoError(t, os.Mkdir(filepath.Join(f.root, "alpha", "late"), 0o750))
	spec := f.spec(`echo "$PWD $WORD" | tee written`)
	spec.Folder, spec.Env = "late", append(spec.Env, "WORD=launched")
	require.NoError(t, c.Launch(t.Context(), spec))
	require.ErrorContains(t, c.Launch(t.Context(), spec), "not a spare that fits")
	output, exit := f.finish(c)
	require.Equal(t, sandbox.Exit{}, exit)
	require.Equal(t, "/workspace/late launched", output)
	require.Equal(t, []string{"late"}, f.files("alpha"))
}

func TestASpareOfAReplacedWorkspaceLaunchesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c := f.startSpare()
	require.NoError(t, os.Rename(filepath.Join(f.root, "alpha"), filepath.Join(f.root, "moved")))
	require.NoError(t, os.Mkdir(filepath.Join(f.root, "alpha"), 0o750))
	require.ErrorIs(t, c.Launch(t.Context(), f.spec(": >written")), sandbox.ErrMount)
	require.Empty(t, f.files("alpha"))
	require.Empty(t, f.files("moved"))
}

func TestClosingTheRuntimeRemovesASpare(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c := f.startSpare()
	require.NoError(t, f.Close())
	require.Empty(t, f.containers())
	require.ErrorContains(t, c.Launch(t.Context(), f.spec("true")), "the pipe to the container broke")
}

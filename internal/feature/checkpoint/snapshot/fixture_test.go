//go:build unix

package snapshot

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const nobody = 65534

type tester interface {
	require.TestingT
	Cleanup(func())
}

// A fixture is a workspace and its store, side by side in base.
type fixture struct {
	t         tester
	base, dir string
	*Store
}

func newFixture(t tester, namesAndTexts ...string) *fixture {
	base, err := os.MkdirTemp("", "snapshot")
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = filepath.WalkDir(base, func(path string, entry fs.DirEntry, _ error) error {
			if entry.IsDir() {
				return os.Chmod(path, 0o700)
			}
			return nil
		})
		require.NoError(t, os.RemoveAll(base))
	})
	f := &fixture{t: t, base: base, dir: filepath.Join(base, "workspace")}
	f.Store, err = Open(filepath.Join(base, "snapshots"))
	f.must(err, os.Mkdir(f.dir, 0o755))
	f.write(namesAndTexts...)
	return f
}

// withoutRoot makes modes count, which they do not for root.
func withoutRoot(t *testing.T) {
	if os.Geteuid() == 0 {
		require.NoError(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { require.NoError(t, syscall.Seteuid(0)) })
	}
}

func (f *fixture) must(errs ...error) {
	for _, err := range errs {
		require.NoError(f.t, err)
	}
}

func (f *fixture) at(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(namesAndTexts ...string) {
	for i := 0; i < len(namesAndTexts); i += 2 {
		name := f.at(namesAndTexts[i])
		f.must(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(namesAndTexts[i+1]), 0o644))
	}
}

func (f *fixture) remove(names ...string) {
	for _, name := range names {
		f.must(os.RemoveAll(f.at(name)))
	}
}

func (f *fixture) snapshot(earlier ...ID) Snapshot {
	taken, err := f.Take(context.Background(), f.dir, earlier...)
	f.must(err)
	return taken
}

func (f *fixture) take(earlier ...ID) ID { return f.snapshot(earlier...).ID }

// revert requires that nothing is in the way.
func (f *fixture) revert(from, to ID) error {
	blocked, err := f.Revert(context.Background(), f.dir, from, to)
	require.Empty(f.t, blocked)
	return err
}

func (f *fixture) lost(from, to ID) []string {
	paths, err := f.Lost(from, to)
	f.must(err)
	return paths
}

func (f *fixture) compare(from, to, now ID) Comparison {
	c, err := f.Compare(from, to, now)
	f.must(err)
	return c
}

func (f *fixture) changes(from, to ID) []Change { return f.compare(from, to, to).Changes }

func (f *fixture) conflicts(from, to ID) []string { return f.compare(from, to, f.take()).Conflicts }

// state describes every path by its mode and content, without the package's help.
func (f *fixture) state() map[string]string {
	state := map[string]string{}
	f.must(filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == f.dir {
			return err
		}
		var content any
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		} else if content = ""; info.Mode()&fs.ModeSymlink != 0 {
			content, err = os.Readlink(path)
		}
		state[strings.TrimPrefix(path, f.dir+"/")] = fmt.Sprintf("%v %s", info.Mode(), content)
		return err
	}))
	return state
}

// holds checks the text of files, and that there is nothing else but the folders above them.
func (f *fixture) holds(namesAndTexts ...string) {
	require.Equal(f.t, newFixture(f.t, namesAndTexts...).state(), f.state())
}

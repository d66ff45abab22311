package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/disk"
)

// searchedProject has been searched once, long enough after its last change for the listings to be kept.
func searchedProject(t *testing.T, files int) (finder *Finder, top *os.Root) {
	root := &Root{path: t.TempDir()}
	require.NoError(t, os.Mkdir(filepath.Join(root.path, "scout"), 0o755))
	top, err := os.OpenRoot(filepath.Join(root.path, "scout"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, top.Close()) })
	for _, name := range []string{"app/a/RULES", "app/a/b/file", "app/skipped/RULES", "other/b/RULES"} {
		require.NoError(t, errors.Join(top.MkdirAll(filepath.Dir(name), 0o755), top.WriteFile(name, nil, 0o644)))
	}
	for i := range files {
		require.NoError(t, top.WriteFile(fmt.Sprint("app/a/b/", i), nil, 0o644))
	}
	require.NoError(t, top.WriteFile("last", nil, 0o644))
	last, err := top.Stat("last")
	require.NoError(t, err)
	require.Eventually(t, func() bool { return disk.IsStable(last, time.Now()) }, time.Minute, 10*time.Millisecond)

	finder = root.NewFinder([]string{"RULES"}, []string{"skipped"})
	found, err := finder.Find(t.Context(), "scout", "app")
	require.NoError(t, err)
	require.Equal(t, []string{"app/a/RULES"}, found)
	return finder, top
}

func TestASearchSeesAChangeMadeJustBeforeIt(t *testing.T) {
	for name, c := range map[string]struct {
		change func(top *os.Root) error
		want   []string
	}{
		"none":            {func(*os.Root) error { return nil }, []string{"app/a/RULES"}},
		"a removed file":  {func(top *os.Root) error { return top.Remove("app/a/RULES") }, nil},
		"a renamed file":  {func(top *os.Root) error { return top.Rename("app/a/b/file", "app/a/b/RULES") }, []string{"app/a/RULES", "app/a/b/RULES"}},
		"a link":          {func(top *os.Root) error { return top.Symlink("../../../other", "app/a/b/link") }, []string{"app/a/RULES", "other/b/RULES"}},
		"a moved folder":  {func(top *os.Root) error { return top.Rename("app/a", "app/c") }, []string{"app/c/RULES"}},
		"another project": {func(top *os.Root) error { return errors.Join(top.Rename("app", "old"), top.Rename("other", "app")) }, []string{"app/b/RULES"}},
		"a folder's time set back": {func(top *os.Root) error {
			info, err := top.Stat("app/a/b")
			if err != nil {
				return err
			}
			return errors.Join(top.WriteFile("app/a/b/RULES", nil, 0o644), top.Chtimes("app/a/b", info.ModTime(), info.ModTime()))
		}, []string{"app/a/RULES", "app/a/b/RULES"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			finder, top := searchedProject(t, 0)
			require.NoError(t, c.change(top))
			for range 2 {
				found, err := finder.Find(t.Context(), "scout", "app")
				require.NoError(t, err)
				require.Equal(t, c.want, found)
			}
		})
	}
}

func TestASearchListsUnchangedFoldersOnlyWhereTheirTimesCannotBeReliedOn(t *testing.T) {
	const files = 1000
	finder, top := searchedProject(t, files)
	allocations := testing.AllocsPerRun(3, func() {
		_, err := finder.Find(t.Context(), "scout", "app")
		require.NoError(t, err)
	})
	require.Equal(t, runtime.GOOS != "windows" && disk.IsLocal(top.Name()), allocations < files, "%v allocations", allocations)
}

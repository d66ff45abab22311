//go:build unix

package snapshot

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/workspace"
)

func TestIgnoreRules(t *testing.T) {
	f := newFixture(t,
		".gitignore", "\ufeff*.log\r\n# note\n!keep.log\n/top\nbuild/\nout/**\n!out/keep\n**/gen/*.py[cod]\n{a,b}\n\\#hash\nspace\\  \n[\n!.git\n",
		"sub/.gitignore", "!sub.log\n/near\n!.venv\n")
	kept := []string{"# note", "a", "keep.log", "near", "out/keep", "sub/.venv/x", "sub/build", "sub/deep/near", "sub/sub.log", "sub/top"}
	ignored := []string{"#hash", ".GIT", ".venv", "build", "gen/x.pyc", "out/x", "space ", "sub/near", "sub/node_modules", "sub/x.log", "sub.log", "top", "{a,b}"}
	f.write("build/x", "", ".disclaw/x", "", ".disclaw-inbox/x", "", ".disclaw-marker-1", "")
	for _, name := range kept {
		f.write(name, "")
	}
	var want []string
	for _, name := range ignored {
		if want = append(want, name); name != "build" {
			f.write(name, "")
		}
	}
	taken := f.snapshot()
	require.Equal(t, want, taken.LeftOut)
	f.remove(".disclaw", ".disclaw-inbox", ".disclaw-marker-1")
	require.Equal(t, taken, f.snapshot())
}

func TestAnIgnoredFolderOverTheBoundsHidesNoOther(t *testing.T) {
	f := newFixture(t, ".gitignore", "build\ndata\n", "data/rows", "")
	long := "build/" + strings.Repeat(strings.Repeat("d", bytesPerName-1)+"/", 3)
	for i := range maxNamesInFolder / 4 {
		f.write(fmt.Sprint(long, i), "")
	}
	from := f.take()
	f.remove(long+"0", "data/rows")
	to := f.take()
	require.Equal(t, []string{"data/rows"}, f.lost(from, to))
}

func TestPatch(t *testing.T) {
	f := newFixture(t, "page", "one\ntwo\n", "gone", "bye\n", "run", "")
	from := f.take()
	f.remove("gone")
	f.write("page", "one\n2\n", "new/image", "\x00", "odd\nname", "", "huge", strings.Repeat("x", maxDiffBytes+1))
	f.must(os.Chmod(f.at("run"), 0o755), os.Symlink("page", f.at("link")))
	to := f.take()
	const want = `--- a/gone
+++ /dev/null
@@ -1 +0,0 @@
-bye
Large file huge added
--- /dev/null
+++ b/link
@@ -0,0 +1 @@
+link to page
Folder new added
Binary file new/image added
File "odd\nname" added
--- a/page
+++ b/page
@@ -1,2 +1,2 @@
 one
-two
+2
Mode of run changed from -rw-r--r-- to -rwxr-xr-x
`
	for limit, want := range map[int]string{len(want): want, 20: "--- a/gone\n", 0: ""} {
		text, cut, err := f.Patch(from, to, limit)
		f.must(err)
		require.Equal(t, want, string(text))
		require.Equal(t, limit != len(want) || limit == 0, cut)
	}
}

func TestATreeOverTheBoundsIsRefusedAndStoresNothing(t *testing.T) {
	for cause, build := range map[string]func(*fixture){
		"deep":  func(f *fixture) { f.write(strings.Repeat("d/", maxDepth+1)+"x", "") },
		"rules": func(f *fixture) { f.write("sub/.gitignore", strings.Repeat("x\n", maxRules)) },
		"files hold": func(f *fixture) {
			for i := range maxBytes/maxFileBytes + 1 {
				f.write(fmt.Sprint(i), "")
				f.must(os.Truncate(f.at(fmt.Sprint(i)), maxFileBytes))
			}
		},
	} {
		f := newFixture(t)
		build(f)
		_, err := f.Take(t.Context(), f.dir)
		require.ErrorIs(t, err, ErrTooLarge)
		require.ErrorContains(t, err, cause)
		require.Empty(t, f.packFiles())
	}
}

func (f *fixture) packFiles() []string {
	names, err := filepath.Glob(filepath.Join(f.Store.dir, "*.pack"))
	f.must(err)
	return names
}

// awaitStable takes snapshots until the store knows so many files by their fingerprints.
func (f *fixture) awaitStable(files int) {
	require.Eventually(f.t, func() bool {
		f.take()
		known, err := readIndex(f.Store.dir)
		return err == nil && len(known.byFingerprint) == files
	}, time.Minute, 20*time.Millisecond)
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	f := newFixture(t, "page", "old")
	info, err := os.Lstat(f.at("page"))
	f.must(err)
	_, changed := disk.Identity(info)
	require.False(t, disk.IsStable(info, changed.Add(10*time.Millisecond)), "a file may be written again within one tick")
	f.awaitStable(1)
	from := f.take()

	f.write("page", "new")
	f.must(os.Chtimes(f.at("page"), info.ModTime(), info.ModTime()))
	require.Equal(t, []Change{{"page", Changed, false, true}}, f.changes(from, f.take()))
}

func TestKeepFreesAllElse(t *testing.T) {
	f := newFixture(t, "bulk", strings.Repeat("x", 1<<20), "page", "kept")
	f.awaitStable(2)
	dropped := f.take()
	f.remove("bulk")
	kept := f.take()
	f.write("page", "later")

	bytes, err := f.Keep([]ID{kept, "nonsense"})
	f.must(err)
	require.InDelta(t, 500, bytes, 400)
	require.ErrorIs(t, f.revert(dropped, kept), ErrGone)
	f.must(f.revert(kept, f.take()))
	f.holds("page", "kept")

	// An unchanged file is stored again, though its fingerprint was known.
	f.awaitStable(1)
	_, err = f.Keep(nil)
	f.must(err)
	require.Empty(t, f.packFiles())
	require.Equal(t, kept, f.take())
	f.remove("page")
	f.must(f.revert(kept, f.take()))
	f.holds("page", "kept")

	info, err := os.Stat(f.Store.dir)
	f.must(err)
	require.Equal(t, fs.FileMode(0o700), info.Mode().Perm())
}

func TestADamagedStoreRestoresNothingWrong(t *testing.T) {
	for _, pattern := range []string{"*.pack", indexFile} {
		f := newFixture(t, "page", "old")
		from := f.take()
		names, err := filepath.Glob(filepath.Join(f.Store.dir, pattern))
		f.must(err)
		data, err := os.ReadFile(names[0])
		data[0]++
		f.must(err, os.WriteFile(names[0], data, 0))
		f.write("page", "new")

		require.ErrorIs(t, f.revert(from, f.take()), ErrGone)
		f.holds("page", "new")
	}
}

// damage changes a byte wherever a pack has the text.
func (f *fixture) damage(text string) {
	var found bool
	for _, name := range f.packFiles() {
		data, err := os.ReadFile(name)
		found = found || strings.Contains(string(data), text)
		f.must(err, os.WriteFile(name, []byte(strings.ReplaceAll(string(data), text, "?"+text[1:])), 0))
	}
	require.True(f.t, found)
}

func TestADamagedNameListFailsNothing(t *testing.T) {
	f := newFixture(t, ".gitignore", "data", "data/first-rows", "", "page", "old")
	from := f.take()
	f.damage("first-rows")
	f.write("data/more", "", "page", "new")
	to := f.take(from)
	require.Equal(t, []Change{{"page", Changed, false, true}}, f.changes(from, to))
	require.Equal(t, []string{"data"}, f.lost(from, to))
	f.must(f.revert(from, to))
}

func TestNewSnapshotsReplaceDamagedObjects(t *testing.T) {
	for name, damage := range map[string]func(*fixture){
		"a listing": func(f *fixture) { f.damage("manual") },
		"all packs": func(f *fixture) {
			for _, name := range f.packFiles() {
				f.must(os.Remove(name))
			}
		},
		"a file, once that is noticed": func(f *fixture) {
			f.damage("old text")
			now := f.take()
			without, err := f.With(now, "docs/manual", workspace.Node{})
			f.must(err)
			_, _, err = f.Patch(without, now, 1<<10)
			require.ErrorIs(t, err, ErrGone)
		},
	} {
		f := newFixture(t, "docs/manual", "old text")
		f.awaitStable(1)
		damage(f)
		from := f.take()
		f.write("docs/manual", "new text")
		require.NoError(t, f.revert(from, f.take(from)), name)
		f.holds("docs/manual", "old text")
	}
}

func TestCallsOnOneFolderTakeTurns(t *testing.T) {
	shared := newFixture(t)
	empty, ids := shared.take(), make([]ID, 8)
	var group errgroup.Group
	for i := range ids {
		f := newFixture(t, "page", fmt.Sprint(i))
		group.Go(func() error {
			taken, err := (&Store{dir: shared.Store.dir}).Take(t.Context(), f.dir)
			ids[i] = taken.ID
			return err
		})
	}
	shared.must(group.Wait())
	for _, id := range ids {
		require.Len(t, shared.changes(empty, id), 1)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := shared.Take(ctx, shared.dir)
	require.ErrorIs(t, err, context.Canceled)
}

// BenchmarkTake has 10,000 files in 500 folders, under 150 ignore rules. A Store remembers
// nothing, so every round is like the first after a restart.
func BenchmarkTake(b *testing.B) {
	f := newFixture(b)
	var rules string
	for i := range 75 {
		rules += fmt.Sprintf("*.ext%d\nname%d/\n", i, i)
	}
	f.write(".gitignore", rules)
	for i := range 9_999 {
		f.write(fmt.Sprintf("part%d/folder%d/file%d.go", i%10, i%500, i), strings.Repeat(fmt.Sprintln("line of", i), 100))
	}
	f.awaitStable(10_000)
	b.Run("unchanged", func(b *testing.B) {
		for b.Loop() {
			f.take()
		}
	})
	b.Run("one changed", func(b *testing.B) {
		ids := []ID{f.take()}
		before, err := f.Keep(ids)
		for b.Loop() {
			f.write("part0/folder0/file0.go", time.Now().String())
			ids = append(ids, f.take())
		}
		after, afterErr := f.Keep(ids)
		f.must(err, afterErr)
		b.ReportMetric(float64(after-before)/float64(b.N), "stored-B/op")
	})
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			f.must(os.Remove(filepath.Join(f.Store.dir, indexFile)))
			f.take()
		}
	})
	b.Run("unchanged, with the most ignored names", func(b *testing.B) {
		const ignored, folders = maxNames / maxNamesInFolder, 100
		for i := range maxNames - ignored*folders {
			f.write(fmt.Sprintf("name%d/folder%d/file%d.o", i%ignored, i/ignored%folders, i), "")
		}
		f.take()
		for b.Loop() {
			f.take()
		}
	})
}

// BenchmarkPatch rewrites every other line of the largest file that gets a diff.
func BenchmarkPatch(b *testing.B) {
	f := newFixture(b, "page", strings.Repeat("a\nb\n", maxDiffBytes/4))
	from := f.take()
	f.write("page", strings.Repeat("a\nc\n", maxDiffBytes/4))
	to := f.take()
	for b.Loop() {
		_, _, err := f.Patch(from, to, 1<<20)
		f.must(err)
	}
}

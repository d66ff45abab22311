//go:build unix

package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRevertSparesWhatEitherSideIgnored(t *testing.T) {
	f := newFixture(t, ".gitignore", ".env\ndata/\n", ".env", "old", "data/rows", "old", "notes", "old")
	from := f.take()
	f.write(".gitignore", "notes\n", ".env", "new", "data/rows", "new", "data/more", "new", "notes", "new",
		"app/main.js", "new", "app/node_modules/x", "new", "app/.git/HEAD", "new", ".disclaw/home/x", "new")
	to := f.take()
	require.Equal(t, []Change{{".gitignore", Changed, false, true}, {"app", Added, true, true}, {"app/main.js", Added, false, true}}, f.changes(from, to))

	f.must(f.revert(from, to))
	f.holds(".gitignore", ".env\ndata/\n", ".env", "new", "data/rows", "new", "data/more", "new", "notes", "new",
		"app/node_modules/x", "new", "app/.git/HEAD", "new", ".disclaw/home/x", "new")
}

func TestRevertNamesWhatIsInTheWayAndRestoresTheRest(t *testing.T) {
	f := newFixture(t, "app", "old", "grown", "old", "hidden", "old", "plain", "old")
	from := f.take()
	f.remove("app")
	f.write("app/main.js", "new", "app/.git/HEAD", "new", "grown", "new", "hidden", "new", "plain", "new")
	to := f.take()
	f.write(".gitignore", "hidden")
	f.must(os.Truncate(f.at("grown"), maxFileBytes+1))

	blocked, err := f.Revert(t.Context(), f.dir, from, to)
	f.must(err)
	require.Equal(t, []string{"app", "grown"}, blocked)
	f.must(os.Truncate(f.at("grown"), 3))
	f.holds(".gitignore", "hidden", "app/.git/HEAD", "new", "grown", "new", "hidden", "old", "plain", "old")
}

func TestLaterEditsConflictOnlyWhereRevertWouldTouchThem(t *testing.T) {
	f := newFixture(t, "edited", "old", "mended", "old", "other", "old", "docs/deleted", "old")
	from := f.take()
	f.remove("docs/deleted")
	f.write("edited", "new", "mended", "new", "fresh/added", "new")
	to := f.take()
	f.remove("docs")
	f.write("edited", "later", "mended", "old", "other", "later", "docs", "later", "fresh/mine", "later")
	require.Equal(t, []string{"docs", "edited"}, f.conflicts(from, to))

	for range 2 {
		f.must(f.revert(from, to))
		f.holds("edited", "old", "mended", "old", "other", "later", "docs/deleted", "old", "fresh/mine", "later")
	}
}

func TestRevertWritesThroughNoLink(t *testing.T) {
	f := newFixture(t, "docs/page", "old", "soft", "old", "hard", "old")
	outside := newFixture(t, "page", "theirs")
	from := f.take()
	f.write("docs/page", "new", "soft", "new", "hard", "new")
	to := f.take()
	f.remove("docs", "soft", "hard")
	f.must(os.Symlink(outside.dir, f.at("docs")), os.Symlink(outside.at("page"), f.at("soft")), os.Link(outside.at("page"), f.at("hard")))

	f.must(f.revert(from, to))
	f.holds("docs/page", "old", "soft", "old", "hard", "old")
	outside.holds("page", "theirs")

	linked := filepath.Join(f.base, "linked")
	f.must(os.Symlink("workspace", linked))
	_, err := f.Revert(t.Context(), linked, to, from)
	require.ErrorIs(t, err, syscall.ENOTDIR)
}

func TestWhatCannotBeStoredIsCountedAndLeftAlone(t *testing.T) {
	withoutRoot(t)
	f := newFixture(t, "grown", "old", "locked", "old", "shut/page", "old")
	from := f.take()
	f.write("new/big", "")
	f.must(os.Truncate(f.at("grown"), maxFileBytes+1), os.Truncate(f.at("new/big"), maxFileBytes+1),
		os.Chmod(f.at("locked"), 0), os.Chmod(f.at("shut"), 0), syscall.Mkfifo(f.at("pipe"), 0o644))
	to := f.snapshot()
	require.Equal(t, []string{"grown", "locked", "new/big", "pipe", "shut"}, to.LeftOut)
	patch, _, err := f.Patch(from, to.ID, 1<<10)
	f.must(err)
	require.Equal(t, `Entry grown changed (too large)
Entry locked changed (unreadable)
Folder new added
Entry new/big added (too large)
Entry pipe added (not a regular file)
Entry shut changed (unreadable)
`, string(patch))
	require.Equal(t, []Change{
		{"grown", Changed, false, false}, {"locked", Changed, false, false}, {"new", Added, true, true},
		{"new/big", Added, false, false}, {"pipe", Added, false, false}, {"shut", Changed, true, false},
	}, f.changes(from, to.ID))

	f.must(f.revert(from, to.ID))
	require.Equal(t, to, f.snapshot())

	f.must(os.Truncate(f.at("grown"), maxFileBytes+2))
	require.Equal(t, []Change{{"grown", Changed, false, false}}, f.changes(to.ID, f.take()))
}

func TestModesAndHolesComeBack(t *testing.T) {
	zeros := strings.Repeat("\x00", 4<<20)
	f := newFixture(t, "shared/page", "old", "middle", "start"+zeros+"end", "tail", "start"+zeros, "all", zeros, "odd", zeros+"\x00")
	f.must(os.Chmod(f.at("shared"), 0o775|fs.ModeSetgid), os.Chmod(f.at("shared/page"), 0o664))
	before, from := f.state(), f.take()
	f.remove("shared", "middle", "tail", "all", "odd")

	f.must(f.revert(from, f.take()))
	require.True(t, maps.Equal(before, f.state()))
	for _, name := range []string{"middle", "tail", "all", "odd"} {
		info, err := os.Stat(f.at(name))
		f.must(err)
		require.Less(t, info.Sys().(*syscall.Stat_t).Blocks*512, int64(1<<20), name)
	}
}

func TestManyBatchesComeBackIntoReadOnlyFolders(t *testing.T) {
	withoutRoot(t)
	f := newFixture(t)
	for i := range maxBatchOpen + 100 {
		f.write(fmt.Sprintf("top/%d/%d", i/3, i), fmt.Sprint(i))
	}
	chmodAll := func(mode fs.FileMode) {
		folders, err := filepath.Glob(f.at("top/*"))
		for _, name := range append(folders, f.at("top")) {
			f.must(err, os.Chmod(name, mode))
		}
	}
	chmodAll(0o555)
	before, from := f.state(), f.take()
	chmodAll(0o755)
	f.remove("top")

	f.must(f.revert(from, f.take()))
	require.Equal(t, before, f.state())
}

func TestADraftThatCannotBeRemovedStopsNoRevert(t *testing.T) {
	withoutRoot(t)
	f := newFixture(t, "page", "old", "shut/"+tempPrefix+"x", "half")
	f.must(os.Chmod(f.at("shut"), 0o555))
	before, from := f.state(), f.take()
	f.write("page", "newer")

	f.must(f.revert(from, f.take()))
	require.Equal(t, before, f.state())
}

func TestRestoredEntriesGetTheOwnerOfTheWorkspace(t *testing.T) {
	f := newFixture(t, "docs/page", "old")
	owner := os.Geteuid()
	if owner == 0 {
		owner = nobody
	}
	f.must(os.Chown(f.dir, owner, -1), os.Symlink("page", f.at("docs/link")))
	from := f.take()
	f.remove("docs")

	f.must(f.revert(from, f.take()))
	for _, name := range []string{"docs", "docs/page", "docs/link"} {
		info, err := os.Lstat(f.at(name))
		f.must(err)
		require.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid, name)
	}
}

package checkpoint

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/orchestrator"
)

const mb = 1 << 20

// A smallDisk holds the checkpoints alone, with a reserve of 100 MB.
type smallDisk struct {
	dir          string
	size, fewest int64
}

func (f fixture) onDisk(megabytes int64) *smallDisk {
	d := &smallDisk{dir: f.opts.Dir, size: megabytes * mb, fewest: megabytes * mb}
	f.opts.Free = d.free
	f.SetReserve(100)
	return d
}

func (d *smallDisk) free(string) (int64, error) {
	free := d.size
	err := filepath.Walk(d.dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			free -= info.Size()
		}
		return err
	})
	d.fewest = min(d.fewest, free)
	return free, err
}

func twoMB() string { return rand.Text() + strings.Repeat("x", 2*mb) }

func TestACheckpointThatWouldTakeTheReserveIsGivenUp(t *testing.T) {
	f := newFixture(t)
	d := f.onDisk(105)
	require.Equal(t, []string{"1 file changed"}, f.run(1, "a", twoMB()).Notes)

	noRoom := orchestrator.Receipt{Notes: []string{"Cannot be undone: the disk is too full for a checkpoint"}}
	require.Equal(t, noRoom, f.run(2, "b", twoMB(), "c", twoMB()), "by its end")
	require.Equal(t, noRoom, f.run(3, "d", "text"), "at its start")
	require.FileExists(t, f.path("d"))
	require.Len(t, f.kept(), 1)
	require.Greater(t, d.fewest, int64(102*mb), "nothing was written in vain")

	f.opts.Free = func(string) (int64, error) { return 0, errors.New("this file system does not tell") }
	require.Equal(t, []string{"1 file changed"}, f.run(4, "e", "text").Notes)
}

func TestAnUndoOnAFullDiskKeepsItsWayBack(t *testing.T) {
	f := newFixture(t)
	f.run(1, "a", "text")
	require.NoError(t, os.WriteFile(f.path("mine"), []byte("by hand"), 0o600))
	f.onDisk(99)
	require.ErrorIs(t, f.withSnapshots(f.tree(), func(snaps *treeSnapshots) error {
		_, _, err := f.revert(t.Context(), snaps, undoRequest{channelID: f.channelID, tree: f.tree()}, span{Checkpoint: f.kept()[0]})
		return err
	}), snapshot.ErrNoSpace)
	require.FileExists(t, f.path("a"))

	f.onDisk(200)
	f.run(2, "a", "other", "b", "text")
	f.run(3, "c", "text")
	f.onDisk(99)
	turn := f.kept()[1] // not the newest, so that the undo leads to a state which no snapshot has
	require.NoError(t, f.withSnapshots(f.tree(), func(snaps *treeSnapshots) error {
		_, _, err := f.revert(t.Context(), snaps, undoRequest{channelID: f.channelID, tree: f.tree()}, span{Checkpoint: turn})
		return err
	}))
	require.NoFileExists(t, f.path("b"))
	f.undoNewest("")
	require.FileExists(t, f.path("b"))
}

func TestPruningCopiesNothingIntoTheReserve(t *testing.T) {
	f := newFixture(t)
	f.run(1, "a", twoMB(), "b", twoMB())
	f.run(2, "a", "short")
	f.run(3, "a", "shorter")
	for _, c := range []struct{ disk, freeAfter int64 }{{105, 101}, {110, 108}} {
		d := f.onDisk(c.disk)
		require.NoError(t, f.prune(t.Context(), f.tree(), 1, maxBytes))
		free, err := d.free("")
		require.NoError(t, err)
		require.InDelta(t, c.freeAfter*mb, free, mb/2)
	}
}

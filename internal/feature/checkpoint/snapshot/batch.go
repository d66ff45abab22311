package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/disclaw/disclaw/internal/disk"
)

const (
	// A batch holds its drafts and their folders open, and takes disk space beside the files that they replace.
	maxBatchOpen, maxBatchBytes = 512, 64 << 20
	// Up to maxSingleSyncs, a sync for each is quicker than waiting for all that others have written to the disk.
	maxSingleSyncs = 16
)

// A draft is a file or link under a temporary name in dir, which is to replace path.
type draft struct {
	dir        *os.Root
	name, path string
	// file is nil for a link.
	file *os.File
	size int
}

// finish renames the draft into place, or removes it after a failure.
func (d draft) finish(err error) error {
	if d.file != nil {
		err = errors.Join(err, d.file.Close())
	}
	if err == nil {
		err = d.dir.Rename(d.name, path.Base(d.path))
	}
	if err != nil {
		_ = d.dir.Remove(d.name)
	}
	return err
}

// A batch renames drafts only once they are on the disk, so that a power cut leaves each file whole.
// One sync serves many drafts.
type batch struct {
	top *os.Root
	// canSyncTree is false where disk.SyncTree may not reach the disk.
	canSyncTree bool
	drafts      []draft
	bytes       int
	// closing gives the drafts' folders their modes and closes them.
	closing []func() error
	// changed are the folders whose entries have yet to be synced.
	changed []string
}

func newBatch(workspace string, top *os.Root) *batch {
	return &batch{top: top, canSyncTree: disk.CanSyncTree(workspace)}
}

func (b *batch) add(d draft) error {
	b.drafts, b.bytes = append(b.drafts, d), b.bytes+d.size
	if len(b.drafts)+len(b.closing) < maxBatchOpen && b.bytes < maxBatchBytes {
		return nil
	}
	return b.flush()
}

// leave gives a folder its mode and closes it, as soon as no draft is in it or below it.
func (b *batch) leave(dir *os.Root, name string, mode fs.FileMode) error {
	b.changed = append(b.changed, name)
	closeDir := func() error { return errors.Join(setMode(dir, mode), dir.Close()) }
	if n := len(b.drafts); n == 0 || name != "." && !strings.HasPrefix(b.drafts[n-1].path, name+"/") {
		return closeDir()
	}
	b.closing = append(b.closing, closeDir)
	return nil
}

func (b *batch) flush() error {
	err := b.sync(len(b.drafts), func(i int) error {
		if file := b.drafts[i].file; file != nil {
			return file.Sync()
		}
		return nil
	})
	for _, d := range b.drafts {
		err = d.finish(err)
	}
	for _, closeDir := range b.closing {
		err = errors.Join(err, closeDir())
	}
	b.drafts, b.closing, b.bytes = nil, nil, 0
	return err
}

// finish returns once all changes are on the disk.
func (b *batch) finish() error {
	return errors.Join(b.flush(), b.sync(len(b.changed), func(i int) error {
		dir, err := b.top.OpenRoot(b.changed[i] + "/.")
		if err != nil {
			return nil //nolint:nilerr // It has been removed or replaced, which the sync of its parent covers.
		}
		defer dir.Close()
		return disk.SyncFolder(dir)
	}))
}

// sync syncs count things, one by one or all at once.
func (b *batch) sync(count int, one func(i int) error) error {
	if b.canSyncTree && count > maxSingleSyncs {
		return disk.SyncTree(b.top)
	}
	for i := range count {
		if err := one(i); err != nil {
			return err
		}
	}
	return nil
}

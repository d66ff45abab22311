// Package snapshot records the state of a workspace, compares two states, and undoes the
// difference. It treats the workspace as hostile: it follows no link, opens only regular files
// and folders, and runs no program.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

var (
	// ErrTooLarge means that a workspace is over the limits of a snapshot.
	ErrTooLarge = errors.New("the workspace is too large for a snapshot")
	// ErrNoSpace means that a snapshot does not fit on the disk.
	ErrNoSpace = errors.New("there is no space for a snapshot")
	// ErrGone means that the store no longer holds a snapshot, or not all of it.
	ErrGone = errors.New("the snapshot is gone")
)

// An ID names a state of a workspace. It covers the names of ignored entries and the state of
// repositories too, so two IDs may differ with no Change between them.
type ID string

// A Store holds the snapshots of one tree, and stores what they share once. It keeps nothing
// open or in memory. Calls on the same folder never overlap, even through different Stores.
type Store struct {
	dir   string
	fits  SpaceCheck
	scope scope
}

// Open makes the store's folder if need be. It must lie outside every workspace.
func Open(dir string) (*Store, error) {
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return nil, fmt.Errorf("open the snapshots: %w", err)
	}
	return &Store{dir: dir}, nil
}

// withObjects calls work with the store locked. What work adds is lost unless it commits.
func (s *Store) withObjects(ctx context.Context, work func(*objects) error) error {
	lock := flock.New(filepath.Join(s.dir, lockFile))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	known, err := readIndex(s.dir)
	if err != nil {
		return err
	}
	o := &objects{dir: s.dir, index: known, fits: s.fits, scope: s.scope, readers: map[uint64]*os.File{}}
	defer o.close()
	if err = work(o); o.damaged {
		forgetFingerprints(s.dir)
	}
	return cmp.Or(o.err, err)
}

// Keep drops every snapshot but these, and returns the bytes that the store then takes. It skips
// those that are gone already.
func (s *Store) Keep(ids []ID) (bytes int64, err error) {
	err = s.withObjects(context.Background(), func(o *objects) error {
		live, walked := map[sum]bool{}, map[entry]bool{}
		var mark func(entry)
		mark = func(e entry) {
			if e.hasObject() {
				live[e.sum()] = true
			}
			var children listing
			if e.kind == folder && !walked[e] {
				o.despiteDamage(func() { walked[e], children = true, o.children(e) })
			}
			for _, child := range children {
				mark(child)
			}
		}
		for _, id := range ids {
			o.despiteDamage(func() { mark(o.top(id)) })
		}
		bytes, err = o.keepOnly(live)
		return err
	})
	return bytes, err
}

// A SpaceCheck reports whether this many more bytes may be written to the store's disk now.
type SpaceCheck func(bytes int64) bool

// WithSpaceCheck returns a Store that checks the free space before each object, since others
// write to the disk too. A nil check allows everything.
func (s *Store) WithSpaceCheck(fits SpaceCheck) *Store { return &Store{s.dir, fits, s.scope} }

// hasSpace adds what a commit writes besides: the pack's buffer, and a second copy of the index.
func (o *objects) hasSpace(bytes int64) bool {
	return o.fits == nil || o.fits(bytes+packBuffer+int64(len(o.locations))*(locationBytes+fingerprintBytes))
}

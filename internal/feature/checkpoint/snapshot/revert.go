package snapshot

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/disclaw/disclaw/internal/workspace"
)

// Revert makes every restorable path that differs between the two snapshots as it was in from,
// over any later edit, and touches nothing else. It never destroys what a snapshot could not bring
// back, and returns the paths at which such a thing is in the way. After a failure or a crash each
// file is whole, and the call may be repeated. Any call removes the drafts that a crash left.
func (s *Store) Revert(ctx context.Context, workspace string, from, to ID) (blocked []string, err error) {
	err = s.withWorkspace(ctx, workspace, func(o *objects, top *os.Root) error {
		owner, err := top.Stat(".")
		if err != nil {
			return err
		}
		now, err := o.take(ctx, top, from, to)
		if err != nil {
			return err
		}
		steps := o.plan(o.top(now.ID), o.compare(o.between(from, to)))
		if o.err != nil {
			return o.err
		}
		for _, name := range now.drafts {
			_ = top.Remove(name) // An agent can give that name to a file in a read-only folder, which must not stop an undo.
		}
		r := reverter{objects: o, owner: owner, batch: newBatch(workspace, top)}
		err = r.applyAll(ctx, top, step{path: ".", below: steps}, owner.Mode())
		blocked = r.blocked
		return errors.Join(err, r.batch.finish())
	})
	return blocked, err
}

type reverter struct {
	objects *objects
	owner   fs.FileInfo
	batch   *batch
	blocked []string
}

// applyAll makes a folder writable for the steps below it, and leaves it with the given mode.
func (r *reverter) applyAll(ctx context.Context, parent *os.Root, in step, mode fs.FileMode) (err error) {
	const ownerMayAll = 0o700
	dir, err := openFolder(parent, path.Base(in.path))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.batch.leave(dir, in.path, mode)) }()
	if err := setMode(dir, mode|ownerMayAll); err != nil {
		return err
	}
	for _, s := range in.below {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.apply(ctx, dir, s); err != nil {
			return fmt.Errorf("restore %q: %w", path.Base(s.path), err)
		}
	}
	return nil
}

// setMode leaves a folder alone if its mode is right, since it may have another owner.
func setMode(dir *os.Root, mode fs.FileMode) error {
	info, err := dir.Stat(".")
	if err != nil || info.Mode()&folderBits == mode&folderBits {
		return err
	}
	return dir.Chmod(".", mode) // Nothing can be swapped in for the dot.
}

func (r *reverter) apply(ctx context.Context, dir *os.Root, s step) error {
	name := path.Base(s.path)
	switch {
	case s.have.leftOut():
		r.blocked = append(r.blocked, s.path)
		return nil
	case s.want.kind == folder:
		if err := r.makeFolder(dir, name, s.have); err != nil {
			return err
		}
		return r.applyAll(ctx, dir, s, s.want.mode)
	case s.have.kind == folder:
		if err := r.applyAll(ctx, dir, s, s.have.mode); err != nil {
			return err
		}
		// Removing a folder that is not empty gives ErrExist.
		if err := dir.Remove(name); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		} else if s.want.kind == absent {
			return nil
		} else if err != nil {
			r.blocked = append(r.blocked, s.path)
			return nil
		}
	case s.want.kind == absent:
		return dir.Remove(name)
	}
	return r.replace(dir, s)
}

func (r *reverter) makeFolder(dir *os.Root, name string, have entry) error {
	if have.kind == folder {
		return nil
	}
	if have.kind != absent {
		if err := dir.Remove(name); err != nil {
			return err
		}
	}
	if err := dir.Mkdir(name, 0o700); err != nil {
		return err
	}
	return workspace.MatchOwner(dir, name, r.owner)
}

// replace has a new file or link renamed into place, so it writes through no link, hard or soft.
func (r *reverter) replace(dir *os.Root, s step) (err error) {
	d := draft{dir: dir, name: tempPrefix + rand.Text(), path: s.path}
	if s.want.kind == link {
		err = dir.Symlink(s.want.data, d.name)
	} else {
		err = r.write(&d, s.want)
	}
	if err == nil {
		err = workspace.MatchOwner(dir, d.name, r.owner)
	}
	if err != nil {
		return d.finish(err)
	}
	return r.batch.add(d)
}

func (r *reverter) write(d *draft, want entry) error {
	data, err := r.objects.get(want.sum())
	if err != nil {
		return err
	}
	if d.file, err = d.dir.OpenFile(d.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	d.size = len(data)
	return errors.Join(writeSparse(d.file, data), d.file.Chmod(want.mode))
}

// writeSparse leaves a hole for each block of zeros.
func writeSparse(out *os.File, data []byte) error {
	var hole [4096]byte
	for start, at := 0, 0; start < len(data); at += len(hole) {
		if rest := data[min(at, len(data)):]; len(rest) > 0 && !bytes.HasPrefix(rest, hole[:]) {
			continue
		}
		if _, err := out.WriteAt(data[start:min(at, len(data))], int64(start)); err != nil {
			return err
		}
		if start = at + len(hole); start == len(data) {
			return out.Truncate(int64(start))
		}
	}
	return nil
}

// A step turns what a path holds into what it should hold, after the steps below it.
type step struct {
	path       string
	have, want entry
	// conflict means that the step touches the path, and that it has changed since.
	conflict bool
	below    []step
}

func conflicts(steps []step) (paths []string) {
	for _, s := range steps {
		if s.conflict {
			paths = append(paths, s.path)
		}
		paths = append(paths, conflicts(s.below)...)
	}
	return paths
}

// plan returns the steps that undo the differences in a folder, given what is at its path now.
func (o *objects) plan(parent entry, found []difference) []step {
	if len(found) == 0 {
		return nil
	}
	present := o.children(parent)
	var removals, others []step
	for _, d := range found {
		if !d.restorable() {
			continue
		}
		s := step{path: d.path, have: present[path.Base(d.path)], want: d.from}
		s.below = o.plan(s.have, d.below)
		// A folder that only leads to a difference stays as it is, unless it has to be made again.
		if d.from.shallowEqual(d.to) && (s.have.kind == folder || len(s.below) == 0 && !s.have.leftOut()) {
			s.want = s.have
		}
		s.conflict = !s.have.shallowEqual(s.want) && !s.have.shallowEqual(d.to)
		switch {
		case s.have.shallowEqual(s.want) && len(s.below) == 0:
		case s.want.kind == absent:
			removals = append(removals, s)
		default:
			others = append(others, s)
		}
	}
	// On a file system that ignores case, removing "readme" after restoring "README" would lose both.
	return append(removals, others...)
}

package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// A walker goes through a tree that may change meanwhile, each folder directly ahead of what it holds.
// Unlike fs.WalkDir, it follows no link that is swapped in, and takes names that are not UTF-8.
type walker struct {
	// visit gets each entry of parent with its path, and says whether it is a folder to enter. An error ends the walk.
	visit func(parent *os.Root, name string, info fs.FileInfo) (enter bool, err error)
	// skip, if set, says whether the walk goes on without a folder that cannot be read.
	skip func(name string, err error) bool
}

// walkBelow visits all that lies below a folder of parent. The folder's own path is at.
func (w walker) walkBelow(ctx context.Context, parent *os.Root, folder, at string) error {
	prefix := strings.TrimPrefix(at+"/", "./")
	var failure error // of a visit, or further down
	err := within(parent, folder, func(folder *os.Root) error {
		return eachEntry(ctx, folder, func(info fs.FileInfo) error {
			var enter bool
			name := prefix + info.Name()
			if enter, failure = w.visit(folder, name, info); enter && failure == nil {
				failure = w.walkBelow(ctx, folder, info.Name(), name)
			}
			return failure
		})
	})
	if err != nil && failure == nil && ctx.Err() == nil && w.skip != nil && w.skip(at, err) {
		return nil
	}
	return err
}

// walk visits each step of the path rest for as long as they exist, and then all below the last. The folder's own path is at.
func (w walker) walk(ctx context.Context, folder *os.Root, at, rest string) error {
	step, rest, isAbove := strings.Cut(rest, "/")
	info, err := folder.Lstat(step)
	if isAny(err, fs.ErrNotExist, errImpossibleName) {
		return nil
	} else if err != nil {
		return err
	}
	name := path.Join(at, step)
	if enter, err := w.visit(folder, name, info); err != nil || !enter {
		return err
	} else if !isAbove {
		return w.walkBelow(ctx, folder, step, name)
	}
	return within(folder, step, func(below *os.Root) error { return w.walk(ctx, below, name, rest) })
}

// eachEntry visits a folder of any size in bounded memory, until a visit fails. It describes links themselves.
func eachEntry(ctx context.Context, folder *os.Root, visit func(fs.FileInfo) error) error {
	const batch = 256
	dir, err := folder.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	for ctx.Err() == nil {
		entries, err := dir.Readdir(batch)
		for _, entry := range entries {
			if err := visit(entry); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

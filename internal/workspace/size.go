package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

const (
	// leastBytes is what any entry counts as, since even an empty one takes room.
	leastBytes = 1 << 10
	// deepest bounds the folders that a walk holds open.
	deepest = 200
)

// An inode tells apart the files that have several names.
type inode struct{ device, number uint64 }

// Size returns the bytes that a workspace takes on the disk. It follows no link, and passes over
// the folders that it cannot read.
func (r *Root) Size(ctx context.Context, agent string) (bytes int64, err error) {
	counted := map[inode]bool{}
	var add func(folder *os.Root, depth int) error
	add = func(folder *os.Root, depth int) error {
		return eachEntry(ctx, folder, func(entry fs.FileInfo) {
			size, shared := footprint(entry)
			if counted[shared] {
				size = 0
			} else if shared != (inode{}) {
				counted[shared] = true
			}
			bytes += max(size, leastBytes)
			if entry.IsDir() && depth < deepest {
				_ = within(folder, entry.Name(), func(below *os.Root) error { return add(below, depth+1) })
			}
		})
	}
	err = r.inParent(agent, ".", func(top *os.Root, _ string, _ fs.FileInfo) error { return add(top, 0) })
	if err = errors.Join(err, ctx.Err()); err != nil {
		return 0, fmt.Errorf("measure workspace %s: %w", agent, err)
	}
	return bytes, nil
}

func within(parent *os.Root, name string, use func(folder *os.Root) error) error {
	folder, err := openFolder(parent, name)
	if err != nil {
		return err
	}
	defer folder.Close()
	return use(folder)
}

// eachEntry visits a folder of any size in bounded memory. It describes links themselves.
func eachEntry(ctx context.Context, folder *os.Root, visit func(fs.FileInfo)) error {
	const batch = 256
	dir, err := folder.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	for ctx.Err() == nil {
		entries, err := dir.Readdir(batch)
		for _, entry := range entries {
			visit(entry)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

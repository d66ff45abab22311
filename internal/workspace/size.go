package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

const (
	// minEntryBytes is the least that an entry counts as, since even an empty one takes space.
	minEntryBytes = 1 << 10
	// maxDepth bounds the folders that a walk holds open.
	maxDepth = 200
)

// An inode tells apart the files that have several names.
type inode struct{ device, number uint64 }

// Size returns the bytes that a workspace takes on the disk. It follows no link, and skips
// the folders that it cannot read.
func (r *Root) Size(ctx context.Context, agent string) (bytes int64, err error) {
	counted := map[inode]bool{}
	w := walker{
		visit: func(_ *os.Root, name string, entry fs.FileInfo) (bool, error) {
			size, shared := diskUsage(entry)
			if counted[shared] {
				size = 0
			} else if shared != (inode{}) {
				counted[shared] = true
			}
			bytes += max(size, minEntryBytes)
			return entry.IsDir() && strings.Count(name, "/") < maxDepth, nil
		},
		skip: func(name string, _ error) bool { return name != "." },
	}
	err = r.inFolder(agent, ".", func(top *os.Root) error { return w.walkBelow(ctx, top, ".", ".") })
	if err = errors.Join(err, ctx.Err()); err != nil {
		return 0, fmt.Errorf("measure workspace %s: %w", agent, err)
	}
	return bytes, nil
}

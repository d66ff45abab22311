package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
)

// maxScannedPath bounds the paths of a scan in bytes, and so its depth.
const maxScannedPath = 512

// A Scan is a walk that sees all of a tree or fails, so that two of them can be compared.
type Scan struct {
	// Top is the folder to begin in. If it is missing, it holds no files.
	Top string
	// MaxEntries is the number of entries beyond which the scan fails with ErrTooManyFiles.
	MaxEntries int
	Enter      func(folder string) bool
	// Visit gets each regular file. Paths are relative to the workspace, with slashes.
	Visit func(name string, info fs.FileInfo)
}

// Scan follows no link, and skips locked folders and overlong paths.
func (r *Root) Scan(ctx context.Context, agent string, scan Scan) error {
	w := walker{
		visit: func(_ *os.Root, name string, entry fs.FileInfo) (bool, error) {
			switch scan.MaxEntries--; {
			case scan.MaxEntries < 0:
				return false, ErrTooManyFiles
			case len(name) > maxScannedPath:
				return false, nil
			case entry.Mode().IsRegular():
				scan.Visit(name, entry)
			}
			return entry.IsDir() && scan.Enter(name), nil
		},
		skip: func(_ string, err error) bool {
			return isAny(err, fs.ErrNotExist, fs.ErrPermission, ErrLink, ErrNotFolder)
		},
	}
	err := r.inFolder(agent, ".", func(top *os.Root) error { return w.walkBelow(ctx, top, scan.Top, path.Clean(scan.Top)) })
	return wrap(err, "scan workspace %s", agent)
}

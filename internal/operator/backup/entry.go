package backup

import (
	"context"
	"io/fs"
	"os"
	"time"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/retry"
)

// An entry is a link, an open file, an open folder (which has a file too) or none of these.
type entry struct {
	info   fs.FileInfo
	link   string
	file   *os.File
	folder *os.Root
}

func (e entry) close() {
	_ = e.file.Close() // even if nil
	if e.folder != nil {
		_ = e.folder.Close()
	}
}

// openWithRetry tries again at once, as many programs save a file by replacing it.
func openWithRetry(ctx context.Context, parent *os.Root, base string) (found entry, err error) {
	err = retry.Policy{First: time.Nanosecond, Attempts: 5}.Do(ctx, func() error {
		found.close()
		found, err = openEntry(parent, base)
		return err
	})
	return found, err
}

// openEntry neither blocks on a pipe nor follows a link, even if one is swapped in after the Lstat.
func openEntry(parent *os.Root, base string) (found entry, err error) {
	if found.info, err = parent.Lstat(base); err != nil {
		return found, err
	}
	switch found.info.Mode().Type() {
	case fs.ModeSymlink:
		found.link, err = parent.Readlink(base)
		return found, err
	case fs.ModeDir:
		if found.folder, err = disk.OpenFolder(parent, base, found.info); err == nil {
			found.file, err = found.folder.Open(".")
		}
	case 0:
		found.file, err = disk.OpenFile(parent, base, found.info)
	default:
		return found, nil
	}
	if err != nil {
		return found, err
	}
	found.info, err = found.file.Stat()
	return found, err
}

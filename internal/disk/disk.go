// Package disk holds the file operations that differ between systems or are easy to get wrong:
// measuring free space, writing so that a power cut loses nothing, and opening or archiving a file
// that someone else may be changing.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/moby/sys/atomicwriter"
)

// Free returns the bytes that an ordinary user may still write in a folder.
func Free(folder string) (int64, error) {
	free, err := freeSpace(folder)
	return int64(min(free, math.MaxInt64)), err
}

// TempPrefix starts the name of the file that a crash during WriteFile leaves behind.
const TempPrefix = ".tmp-"

// WriteFile replaces a private file whole or not at all, even in a power cut. It goes by path, so
// it is not for workspaces.
func WriteFile(path string, data []byte) error {
	if err := atomicwriter.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	folder, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return SyncFolder(folder)
}

// WriteNew writes and syncs a file that must not exist yet, so it never writes through a link.
func WriteNew(folder *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	file, err := folder.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

// Names returns up to limit of the names in a folder, sorted.
func Names(parent *os.Root, folder string, limit int) ([]string, error) {
	dir, err := parent.Open(folder + "/.") // With the dot, a pipe fails to open and does not block.
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(limit)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.Sort(names)
	return names, nil
}

// ErrSwapped means that a file or folder was replaced between Lstat and opening it.
var ErrSwapped = errors.New("it changed while it was opened")

// OpenFolder opens the folder that Lstat showed, and refuses a link or anything else put in its place since.
func OpenFolder(parent *os.Root, name string, seen fs.FileInfo) (*os.Root, error) {
	// With the dot, a pipe swapped in fails to open and does not block.
	folder, err := parent.OpenRoot(name + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(seen, opened) {
		return nil, errors.Join(ErrSwapped, err, folder.Close())
	}
	return folder, nil
}

// OpenFile does the same for reading a regular file. It never blocks on a pipe.
func OpenFile(parent *os.Root, name string, seen fs.FileInfo) (*os.File, error) {
	file, err := parent.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !opened.Mode().IsRegular() || !os.SameFile(seen, opened) {
		return nil, errors.Join(ErrSwapped, err, file.Close())
	}
	return file, nil
}

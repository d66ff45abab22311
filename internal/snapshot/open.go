package snapshot

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

var errSwapped = errors.New("it is not what it was a moment ago")

func openWorkspace(path string) (*os.Root, error) {
	path = filepath.Clean(path)
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	return openFolder(parent, filepath.Base(path))
}

// openFolder refuses a link, even one that is swapped in while the folder is opened.
func openFolder(parent *os.Root, name string) (*os.Root, error) {
	seen, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !seen.IsDir() {
		return nil, syscall.ENOTDIR
	}
	// With the dot, a pipe swapped in fails to open and does not block.
	dir, err := parent.OpenRoot(name + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(seen, opened) {
		return nil, errors.Join(errSwapped, err, dir.Close())
	}
	return dir, nil
}

// readFile fills the buffer from the regular file that a listing showed, and from no other.
func readFile(dir *os.Root, seen fs.FileInfo, into *bytes.Buffer) error {
	in, err := dir.OpenFile(seen.Name(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	if opened, err := in.Stat(); err != nil || !opened.Mode().IsRegular() || !os.SameFile(seen, opened) {
		return errors.Join(errSwapped, err)
	}
	into.Reset()
	// Its size was counted against the bounds, so it may not grow.
	if size, err := into.ReadFrom(io.LimitReader(in, seen.Size()+1)); err != nil || size != seen.Size() {
		return errors.Join(errSwapped, err)
	}
	return nil
}

package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// RemoveDrafts removes the files below a folder that match any pattern. One that stays costs only space.
func RemoveDrafts(folder string, patterns ...string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, name := range names {
			_ = os.Remove(filepath.Join(folder, name))
		}
	}
}

// TempFolder is os.MkdirTemp, but first removes the folders with that prefix whose process was killed.
func TempFolder(parent, prefix string) (folder string, remove func(), err error) {
	const lockFile = ".lock"
	locks, _ := fs.Glob(os.DirFS(parent), prefix+"*/"+lockFile)
	for _, name := range locks {
		lock := flock.New(filepath.Join(parent, name))
		if free, _ := lock.TryLock(); lock.Close() == nil && free {
			_ = os.RemoveAll(filepath.Dir(lock.Path()))
		}
	}
	if folder, err = os.MkdirTemp(parent, prefix); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(folder, lockFile))
	if err := lock.Lock(); err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(folder))
	}
	return folder, func() { _, _ = lock.Close(), os.RemoveAll(folder) }, nil // in this order, since Windows removes no open file
}

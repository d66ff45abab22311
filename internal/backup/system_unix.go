//go:build unix

package backup

import (
	"errors"
	"os"
	"syscall"
)

// syncFolder makes the names in a folder outlast a power cut, where its file system can.
func syncFolder(folder *os.Root) error {
	dir, err := folder.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

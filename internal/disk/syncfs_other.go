//go:build unix && !linux

package disk

import (
	"errors"
	"os"
	"syscall"
)

// syncFileSystem hands all writes to the drive, and then has the drive empty its cache.
func syncFileSystem(dir *os.File) error { return errors.Join(syscall.Sync(), dir.Sync()) }

//go:build unix

package disk

import (
	"errors"
	"syscall"
)

func freeSpace(folder string) (uint64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(folder, &disk)
	if err == nil && disk.Blocks == 0 { // as on some FUSE mounts
		err = errors.New("its file system does not tell its size")
	}
	return disk.Bavail * uint64(disk.Bsize), err //nolint:gosec // a block's size is positive
}
